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
    insta::assert_snapshot!(ir("Orders.php", CLASSES));
}

#[test]
fn page() {
    insta::assert_snapshot!(ir("page.php", PAGE));
}

#[test]
fn blade() {
    insta::assert_snapshot!(ir("orders.blade.php", BLADE));
}

#[test]
fn damage_gives_valid_ir() {
    survives_damage("Orders.php", CLASSES);
    survives_damage("page.php", PAGE);
    survives_damage("orders.blade.php", BLADE);
}
