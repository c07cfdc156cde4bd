use insta::assert_snapshot;

use crate::lower::testing::{ir, survives_damage};

const CLASSES: &str = r#"<?php
namespace Shop\Http;

use Shop\Models\{Order, Customer as Buyer};
use Symfony\Component\Routing\Annotation\Route;
use function Shop\money;

/** @Route("/orders", methods={"GET"}) */
final class Orders extends Controller implements \Countable
{
    use Paginates;
    const LIMIT = 20;
    /** @var Buyer */
    private $buyer;
    protected static ?array $seen = [];

    public function __construct(private readonly Order $order) { parent::__construct(); }

    #[Route('/{id}', name: 'show')]
    public static function show(int $id, array &$errors, ...$rest): ?static
    {
        static $calls = 0;
        $errors[] = "no {$rest[0]} in $errors[key] for " . Order::class;
        [$first, , 'k' => [$second]] = $rest;
        $add = function ($n) use ($id, &$first) { return $first += $n + $id; };
        $size = match (true) { $id > 1, $id < 0 => self::LIMIT, default => money(...) };
        foreach ($rest as $key => &$item) { if ($key) continue; elseif (!$item) break 1; else $item = 1; }
        return new static(fn ($n) => $add($n)?->total ?: static::$seen);
    }
}
"#;

const PAGE: &str = r#"<?php
require_once dirname(__DIR__) . '/lib/db.php';
define('TITLE', 'Shop');
isset($_SESSION['user']) or die('Sign in');
function total() { global $db; return `du $db`; }
$text = <<<EOT
  one $name
  two
  EOT;
if (strpos($_GET['to'], '/') === 0): ?>
<a href="<?= $_GET['to'] ?>">back</a>
<?php else: echo '?>', $$text; endif;
switch ($text) { case 1: try { print 1.5; } catch (A | B $e) { exit; } finally { unset($e); } }
"#;

const BLADE: &str = r#"@extends('layout', ['title' => $title])
{{-- {{ $hidden }} --}}
@forelse ($orders as $order)
  @if ($order->open)<a href="{{ $order->url }}">{!! $order->note !!}</a>@else a@example.com @endif
@empty
  @php $none = true; @endphp
@endforelse
@can('edit') <?= $title ?> @endcan
"#;

#[test]
fn classes() {
    assert_snapshot!(ir("Orders.php", CLASSES), @r#"
    package Shop.Http
    import#0  as *
    import#1 Shop.Models.Order as Order
    import#2 Shop.Models.Customer as Customer
    import#3 Symfony.Component.Routing.Annotation.Route as Route
    import#4 Shop.Http.Paginates as Paginates
    import#5 Shop.Http.Controller as Controller
    import#6 Countable as Countable
    import#7 Shop.money as \Shop\money
    declare Orders = class#0
    @Route("/orders", methods: List{"GET"}) class#0 Class Orders(Paginates, Controller, Countable) {
      static LIMIT
      field buyer: Customer
      static seen
      field order: Order
      method fn#2
      method fn#3
      static init fn#6
    }
    fn#0 Initializer () {
      <page>::Orders::show::$calls = 0
    }
    fn#1 <page>(this%0) {}
    fn#2 Constructor __construct(this%0, order%1: Order) {
      this%0.order = order%1
      Super(this%0).__construct()
    }
    @Route("/{id}", name: "show") fn#3 ClassMethod show(this%0, id%1: <scalar>, errors%2: <reference>, *rest%3) -> Orders {
      item%4 = Unknown()
      Deref(errors%2) = <append>(Deref(errors%2), Concat("no ", rest%3[0], " in ", Deref(errors%2)["key"], " for ", "Shop\\Models\\Order"))
      %5 = rest%3
      first%6 = %5[0]
      %7 = %5["k"]
      second%8 = %7[0]
      add%10 = do {
        %9 = id%1
      } then fn#4
      size%11 = do {} then Choose(Or(Equal(Greater(id%1, 1), true), Equal(Less(id%1, 0), true)), Orders.LIMIT, \Shop\money)
      L0: {
        each key key%12 item item%4 in rest%3 {
          L1: {
            L2: {
              if key%12 {
                break L1
              }
              if Not(item%4) {
                break L0
              }
              item%4 = 1
            }
            rest%3[key%12] = item%4
          }
        }
      }
      return new this%0(fn#5)
    }
    fn#4 (n%0) {
      id%1 = %9^3
      return first%6^3 = Add(first%6^3, Add(n%0, id%1))
    }
    fn#5 (n%0) {
      return Or(<callable>(add%10^3)(n%0).total, this%0^3.seen)
    }
    fn#6 Initializer (this%0) {
      this%0.LIMIT = 20
      this%0.seen = List{}
    }
    "#);
}

#[test]
fn page() {
    assert_snapshot!(ir("page.php", PAGE), @r#"
    import#0 ./../lib/db.php
    import#1 A as A
    import#2 B as B
    declare <page> = fn#1
    declare total = fn#2
    fn#0 Initializer () {
      TITLE = "Shop"
    }
    fn#1 <page>(this%0) {
      %1 = <scope>(this%0)
      <include once>(Concat(Unknown(), "/..", "/lib/db.php"), %1)
      if Not(Equal($_SESSION["user"], null)) {} else {
        "Sign in"
        <exit>()
      }
      %1.text = Concat("  one ", %1.name, "\n  two")
      if str_starts_with($_GET["to"], "/") {
        <echo>(Concat("<a href=\"", $_GET["to"]))
      } else {
        <echo>(Concat(Concat("?>", %1[%1.text])))
      }
      L0: {
        L1: {
          if LooseEqual(%1.text, 1) {
            break L1
          }
          break L0
        }
        try {
          <echo>(Concat(<number>()))
        } catch(A, B) as %1.e {
          <exit>()
        } finally {
          %1.e = Unknown()
        }
      }
    }
    fn#2 total() {
      %0 = <scope>()
      return shell_exec(Concat("du ", %0.db))
    }
    "#);
}

#[test]
fn blade() {
    assert_snapshot!(ir("orders.blade.php", BLADE), @r#"
    declare <script> = fn#1
    fn#0 Initializer () {}
    fn#1 <script>(this%0) {
      %1 = <scope>(this%0)
      <view>(List{"layout", Map{"title": %1.title}}, %1)
      L0: {
        each key %2 item %1.order in %1.orders {
          L1: {
            L2: {
              if %1.order.open {
                <escaped echo>(Concat("<a href=\"", %1.order.url))
                <echo>(Concat(%1.order.note))
                break L2
              }
              if <number>() {
                break L2
              }
            }
          }
        }
      }
      %1.none = true
      if <number>() {
        <echo>(Concat(%1.title))
      }
    }
    "#);
}

#[test]
fn damage_gives_valid_ir() {
    survives_damage("Orders.php", CLASSES);
    survives_damage("page.php", PAGE);
    survives_damage("orders.blade.php", BLADE);
}
