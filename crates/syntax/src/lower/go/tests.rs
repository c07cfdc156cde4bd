//! Pins the IR of each Go construct.

use insta::assert_snapshot;

use crate::lower::testing;

/// Every sample also has to survive damage.
fn ir(text: &str) -> String {
    testing::survives_damage("sample.go", text);
    testing::ir("sample.go", text)
}

#[test]
fn the_top_level_declares_and_then_initialises() {
    assert_snapshot!(ir(r#"
package shop
import (
    "net/http"
    "example.com/go-cart/v2"
    "example.com/yaml.v3"
    "example.com/pay-go"
    other "a/b"
    . "c"
    _ "d"
)
func init() { start() }
var limit, name = Second, "x"
const (
    First Size = iota + 1
    Second
    _
    Fourth
)
func (s *Store[T]) Find(a, b string, _ int, rest ...any) (*Pet, error) { return s.pet, nil }
"#), @r#"
    package shop
    import#0 net/http as http
    import#1 example.com/go-cart/v2 as cart
    import#2 example.com/yaml.v3 as yaml
    import#3 example.com/pay-go as pay
    import#4 a/b as other
    import#5 c as *
    import#6 d
    declare Find = fn#2
    fn#0 Initializer () {
      First = (Add(0, 1) as Size)
      Second = (Add(1, 1) as Size)
      (Add(2, 1) as Size)
      Fourth = (Add(3, 1) as Size)
      %0 = Second
      limit = %0
      name = "x"
      fn#1()
    }
    fn#1 init() {
      start()
    }
    fn#2 Find(s%0, a%1: string, b%2: string, %3: int, *rest%4: any) -> *Pet on *Store[T] {
      return Tuple{s%0.pet, null}
    }
    "#);
}

#[test]
fn types_are_classes() {
    assert_snapshot!(ir(r#"
type Pet struct {
    *base.Model
    Name, Nick string `json:"name,omitempty" check:"a\"b"`
    Toys map[string][]*Toy
    Owner struct { ID int }
}
type Finder interface { io.Closer; Find(string) Pet }
type ( ID string; Same = Box[Pet]; Pets []Pet )
func f() {
    type Pet struct { Age int }
    g(Pet{1}, Pet(x))
}
func h() { g(Pet{}) }
"#), @r#"
    declare Pet = class#0
    declare struct@131 = class#1
    declare Finder = class#2
    declare ID = class#3
    declare Same = class#4
    declare Pets = class#5
    declare Pet@273 = class#6
    declare f = fn#2
    declare h = fn#3
    class#0 Struct Pet(base.Model) {
      field Model: *base.Model
      @tag:json("name,omitempty") @tag:check("a\"b") field Name: string
      @tag:json("name,omitempty") @tag:check("a\"b") field Nick: string
      field Toys: <map>[string, <list>[*Toy]]
      field Owner: struct@131
    }
    class#1 Struct struct() {
      field ID: int
    }
    class#2 Interface Finder(io.Closer) {
      method fn#1
    }
    class#3 Class ID(string) {}
    class#4 Class Same(Box) of Pet {}
    class#5 Class Pets() {}
    class#6 Struct Pet() {
      field Age: int
    }
    fn#0 Initializer () {}
    fn#1 Find(this%0, %1: string) -> Pet abstract
    fn#2 f() {
      g(Map Pet@273{1}, Pet@273(x))
    }
    fn#3 h() {
      g(Map Pet{})
    }
    "#);
}

#[test]
fn composite_literals_and_allocation() {
    assert_snapshot!(ir(r#"
type Names []string
func f(key string) {
    var ( s string; n int; p *Pet; v Pet; e error; l []int )
    g(&Pet{Name: key, Run: func() {}}, []*Pet{{Name: key}}, map[string][]int{key: {1}}, Names{key})
    g(web.Values{key: 1}, web.Options{Key: 1}, Other{key: 1, "b": 2})
    g(make([]int, 2), make([]int, size()), make(map[string]int), make(chan int, 1), new(Pet), new(key))
    l = append(l, n)
    l = append(l, l...)
    delete(m, key)
    panic(key)
}
"#), @r#"
    declare Names = class#0
    declare f = fn#1
    class#0 Class Names() {}
    fn#0 Initializer () {}
    fn#1 f(key%0: string) {
      s%1 = ""
      n%2 = 0
      p%3 = (null as *Pet)
      v%4 = Map Pet{}
      e%5 = null
      l%6 = Map <list>[int]{}
      g(AddressOf(Map Pet{"Name": key%0, "Run": fn#2}), List <list>[*Pet]{AddressOf(Map Pet{"Name": key%0})}, Map <map>[string, <list>[int]]{key%0: List <list>[int]{1}}, List Names{key%0})
      g(Map web.Values{key%0: 1}, Map web.Options{"Key": 1}, Map Other{key%0: 1, "b": 2})
      g(List <list>[int]{0, 0}, do {
        size()
      } then List <list>[int]{*Unknown()}, Map <map>[string, int]{}, Channel <channel>[int]{}, Map Pet{}, do {
        %7 = key%0
      } then AddressOf(%7))
      l%6 = List{*l%6, n%2}
      l%6 = List{*l%6, *l%6}
      delete m[key%0]
      throw key%0
    }
    fn#2 Run() {}
    "#);
}

#[test]
fn assignments_and_several_results() {
    assert_snapshot!(ir("
func f(a, b int) (n int, err error) {
    a, b = b, a
    c, _ := g()
    d, ok := m[a]
    if a, ok := c.(*Pet); ok { return a, nil }
    g().n[a] += 1
    *p++
    return
}
"), @r#"
    declare f = fn#1
    fn#0 Initializer () {}
    fn#1 f(a%0: int, b%1: int) -> int {
      n%2 = 0
      err%3 = null
      %4 = b%1
      %5 = a%0
      a%0 = %4
      b%1 = %5
      %6 = g()
      c%7 = Result(%6, 0, 2)
      Result(%6, 1, 2)
      %8 = In(a%0, m)
      d%9 = m[a%0]
      ok%10 = %8
      %11 = c%7
      a%12 = (%11 as *Pet)
      ok%13 = InstanceOf(%11, Pet)
      if ok%13 {
        return Tuple{a%12, null}
      }
      %14 = g()
      %14.n[a%0] = Add(%14.n[a%0], 1)
      Deref(p) = Add(Deref(p), 1)
      return Tuple{n%2, err%3}
    }
    "#);
}

#[test]
fn operators_and_conversions() {
    assert_snapshot!(ir(r#"
func f(a string, p *func(string)) {
    g(a + "\n" + `\n`, 'x', -1, !ok && a != b || c <= 0x10, a[1:], &a, <-c, a &^ b)
    g([]byte(a), string(a), (*Pet)(a), (*p)(a), a.(fmt.Stringer), list...)
    c <- a
    go g(a)
}
"#), @r#"
    declare f = fn#1
    fn#0 Initializer () {}
    fn#1 f(a%0: string, p%1: *func) {
      g(Add(a%0, "\n", "\\n"), "x", -1, Or(And(Not(ok), Not(Equal(a%0, b))), LessOrEqual(c, 16)), Slice(a%0, 1, null), AddressOf(a%0), Receive(c), Arithmetic(a%0, b))
      g((a%0 as <list>[byte]), string(a%0), (a%0 as *Pet), Deref(p%1)(a%0), (a%0 as fmt.Stringer), *list)
      Append(c, a%0)
      g(a%0)
    }
    "#);
}

#[test]
fn type_arguments_are_dropped_and_indexes_are_kept() {
    assert_snapshot!(ir(r#"
var table map[string]func(string)
func Keep[T any](value T) T { return value }
func f(key string, s Server) {
    Keep[string](key)
    lib.Pair[string, []int](key, 1)
    lib.Make[*Pet]()
    g(Keep[int], other[Name])
    table[Name](key)
    other[key](key)
    other[s.kind](key, 1)
    s.routes[Name]()
    other["a"](key)
}
"#), @r#"
    declare Keep = fn#1
    declare f = fn#2
    fn#0 Initializer () {
      table = Map <map>[string, func]{}
    }
    fn#1 Keep(value%0: T) -> T {
      return value%0
    }
    fn#2 f(key%0: string, s%1: Server) {
      Keep(key%0)
      lib.Pair(key%0, 1)
      lib.Make()
      g(Keep, other[Name])
      table[Name](key%0)
      other[key%0](key%0)
      other[s%1.kind](key%0, 1)
      s%1.routes[Name]()
      other["a"](key%0)
    }
    "#);
}

#[test]
fn loops_and_labels() {
    assert_snapshot!(ir("
func f() {
outer:
    for i := 0; i < 3; i++ {
        for _, v := range list { if v { continue outer } else if i { break outer } }
    }
    for range 3 {}
    for ok() { break }
}
"), @r#"
    declare f = fn#1
    fn#0 Initializer () {}
    fn#1 f() {
      i%0 = 0
      L0: {
        loop {
          if Less(i%0, 3) {} else {
            break L0
          }
          L1: {
            L2: {
              each key %1 item v%2 in list {
                L3: {
                  if v%2 {
                    break L1
                  } else {
                    if i%0 {
                      break L0
                    }
                  }
                }
              }
            }
          }
          i%0 = Add(i%0, 1)
        }
      }
      L4: {
        each in 3 {
          L5: {}
        }
      }
      L6: {
        loop {
          if ok() {} else {
            break L6
          }
          L7: {
            break L6
          }
        }
      }
    }
    "#);
}

#[test]
fn switches_and_select() {
    assert_snapshot!(ir("
func f(x any) {
    switch y := g(); y { case 1, 2: a(); fallthrough; default: b(); case 3: }
    switch { case x > 1: c() }
    switch v := x.(type) { case *Pet: d(v); case nil, lib.Toy: e(v) }
    select { case v, ok := <-in: h(v); case out <- x: case <-done: }
}
"), @r#"
    declare f = fn#1
    fn#0 Initializer () {}
    fn#1 f(x%0: any) {
      y%1 = g()
      L0: {
        L2: {
          L1: {
            if Or(Equal(y%1, 1), Equal(y%1, 2)) {
              break L1
            }
            if Equal(y%1, 3) {
              break L0
            }
            break L2
          }
          a()
        }
        b()
        break L0
      }
      L3: {
        if Greater(x%0, 1) {
          c()
          break L3
        }
        break L3
      }
      L4: {
        if InstanceOf(x%0, Pet) {
          v%2 = (x%0 as *Pet)
          d(v%2)
          break L4
        }
        if Or(Equal(x%0, null), InstanceOf(x%0, lib.Toy)) {
          v%3 = x%0
          e(v%3)
          break L4
        }
        break L4
      }
      L5: {
        L6: {
          if Unknown() {
            %4 = Receive(in)
            v%5 = Result(%4, 0, 2)
            ok%6 = Result(%4, 1, 2)
            h(v%5)
            break L5
          }
          if Unknown() {
            Append(out, x%0)
            break L5
          }
          if Unknown() {
            break L6
          }
          break L6
        }
        Receive(done)
        break L5
      }
    }
    "#);
}

#[test]
fn deferred_calls_run_last_with_early_arguments() {
    assert_snapshot!(ir("
func f(a string) (err error) {
    defer log(a, 1)
    defer func() { err = recover() }()
    return g()
}
func h() {
    defer rescue()
    defer timer()()
    g()
}
func rescue() { recover() }
"), @r#"
    declare f = fn#1
    declare h = fn#3
    declare rescue = fn#4
    fn#0 Initializer () {}
    fn#1 f(a%0: string) -> error {
      err%1 = null
      L0: {
        %2 = a%0
        try {
          try {
            err%1 = g()
            break L0
          } catch() as <recovered> {} finally {
            fn#2()
          }
        } finally {
          log(%2, 1)
        }
      }
      return err%1
    }
    fn#2 () {
      err%1^1 = <recovered>
    }
    fn#3 h() {
      try {
        %0 = timer()
        try {
          g()
        } finally {
          %0()
        }
      } catch() as <recovered> {} finally {
        rescue()
      }
    }
    fn#4 rescue() {
      <recovered>
    }
    "#);
}

#[test]
fn goto_leaves_or_repeats_a_block() {
    assert_snapshot!(ir("
func f() {
    if a { goto first }
    if b { goto end }
first:
    g()
    if c { goto first }
end:
}
"), @r#"
    declare f = fn#1
    fn#0 Initializer () {}
    fn#1 f() {
      %0 = 0
      L0: {
        loop {
          L1: {
            L3: {
              L2: {
                if Equal(%0, 58) {
                  break L2
                }
                if a {
                  break L2
                }
                if b {
                  break L3
                }
              }
              g()
              if c {
                %0 = 58
                break L1
              }
            }
            break L0
          }
        }
      }
    }
    "#);
}

#[test]
fn crossing_gotos_say_where_the_next_round_starts() {
    assert_snapshot!(ir("
func f() {
    before()
    goto second
first:
    a()
    goto end
second:
    b()
    goto first
end:
    c()
}
"), @r#"
    declare f = fn#1
    fn#0 Initializer () {}
    fn#1 f() {
      before()
      %0 = 0
      L0: {
        loop {
          L1: {
            L4: {
              L3: {
                L2: {
                  if Equal(%0, 41) {
                    break L2
                  }
                  break L3
                }
                a()
                break L4
              }
              b()
              %0 = 41
              break L1
            }
            c()
            break L0
          }
        }
      }
    }
    "#);
}

#[test]
fn endless_defers_keep_their_calls_and_stop_nesting() {
    let ir = testing::ir("sample.go", &format!("func f() {{\n{}}}\n", "defer g()\n".repeat(200)));
    assert_eq!((ir.matches("g()").count(), ir.matches("try").count()), (200, 128));
}
