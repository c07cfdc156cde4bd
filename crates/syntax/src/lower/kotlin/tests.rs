//! One small input for each construct.

use insta::assert_snapshot;

use crate::lower::testing::{ir, survives_damage};

/// Also lowers the text with parts of it broken.
fn file(text: &str) -> String {
    survives_damage("a.kt", text);
    ir("a.kt", text)
}

/// The IR of a function with this body.
fn body(statements: &str) -> String {
    let whole = file(&format!("fun run(s: String) {{\n{statements}\n}}\n"));
    whole[whole.find("fn#1 run").expect("the function is lowered")..].to_owned()
}

#[test]
fn top_level() {
    assert_snapshot!(file("package a.b\nimport x.C as D\nimport y.*\nimport x.C.Companion.make\ntypealias Id = x.Key
        const val KEY: String = \"k\"
        suspend fun `find all`(limit: Int = 1, vararg tags: String): List<Pet?>? = load(limit)
        fun String.shout() = this + length
        val Pet.title: String get() = name\n"), @r#"
    package a.b
    import#0 x.C as D
    import#1 y as *
    import#2 x.C.make as make
    declare find all = fn#1
    declare shout = fn#2
    declare title = fn#3
    fn#0 Initializer () {
      Id = x.Key
      KEY = ("k" as String)
    }
    fn#1 find all(limit%0: Int = 1, *tags%1: String) -> List[Pet] {
      return load(limit%0)
    }
    fn#2 shout(this%0) on String {
      return Add(this%0, length)
    }
    fn#3 Getter title(this%0) -> String on Pet {
      return name
    }
    "#);
}

#[test]
fn constructors() {
    assert_snapshot!(file("class A @Inject constructor(private val store: Store, var n: Int = 0, seed: Long) : I, B<Pet>(seed) {
            val first = seed + n
            init { n = 2 }
            constructor(store: Store) : this(store, 1, 2) { log() }
            override fun save() { super.save() }
        }
        class C : B {
            val x = 1
            constructor() : super(2)
        }\n"), @r#"
    declare A = class#0
    declare C = class#1
    class#0 Class A(B, I) of Pet {
      field store: Store
      field n: Int
      field first
      method fn#1
      method fn#2
      method fn#3
    }
    class#1 Class C(B) {
      field x
      method fn#4
      instance init fn#5
    }
    fn#0 Initializer () {}
    fn#1 Constructor <init>(this%0, store%1: Store) {
      this%0.<init>(store%1, 1, 2)
      log()
    }
    fn#2 save(this%0) {
      Super(this%0).save()
    }
    @Inject() fn#3 Constructor <init>(this%0, store%1: Store, n%2: Int = 0, seed%3: Long) {
      Super(this%0).<init>(seed%3)
      this%0.store = store%1
      this%0.n = n%2
      this%0.first = Add(seed%3, n)
      n = 2
    }
    fn#4 Constructor <init>(this%0) {
      Super(this%0).<init>(2)
    }
    fn#5 Initializer (this%0) {
      this%0.x = 1
    }
    "#);
}

#[test]
fn data_classes_and_annotations() {
    assert_snapshot!(file(r#"@Table(name = "pet", keys = ["a", KEY], of = Pet::class)
        data class Pet(@field:Size(max = 9) val name: String) {
            @Get("/{id}")
            fun find(@Path("id") id: Long) = id
        }
        "#), @r#"
    declare Pet = class#0
    @Table(name: "pet", keys: List{"a", KEY}, of: Pet) class#0 Class Pet() {
      @Size(max: 9) field name: String
      method fn#1
      method fn#2
      method fn#3
    }
    fn#0 Initializer () {}
    @Get("/{id}") fn#1 find(this%0, @Path("id") id%1: Long) {
      return id%1
    }
    fn#2 Constructor <init>(this%0, @Size(max: 9) name%1: String) {
      this%0.name = name%1
    }
    fn#3 copy(this%0, name%1: String = this%0.name) -> Pet {
      return new Pet(name%1)
    }
    "#);
}

#[test]
fn objects_companions_and_enums() {
    assert_snapshot!(file("object Store { val items = load() }
        interface Shape {
            fun area(): Int
            companion object Factory {
                const val SIDES = 3
                fun make() = object : Base(SIDES) { fun own() = this@Shape }
            }
        }
        enum class Mode(val code: Int) { ON(1), OFF(0) { fun off() {} } }\n"), @r#"
    declare Store = class#0
    declare Shape = class#1
    declare Mode = class#3
    class#0 Singleton Store() {
      field items
      method fn#1
    }
    class#1 Interface Shape() {
      static SIDES
      method fn#2
      method fn#3
      static init fn#6
    }
    class#2 Class (Base) {
      method fn#4
      method fn#5
    }
    class#3 Enum Mode() {
      field code: Int
      static ON: Mode
      static OFF: Mode
      method fn#7
      static init fn#8
    }
    class#4 Class (Mode) {
      method fn#9
      method fn#10
    }
    fn#0 Initializer () {}
    fn#1 Constructor <init>(this%0) {
      this%0.items = load()
    }
    fn#2 area(this%0) -> Int abstract
    fn#3 Static make() {
      return new class#2()
    }
    fn#4 own(this%0) {
      return (this%0.<outer> as Shape)
    }
    fn#5 Constructor <init>(this%0) {
      Super(this%0).<init>(SIDES)
    }
    fn#6 Initializer (this%0) {
      this%0.Factory = this%0
      this%0.SIDES = 3
    }
    fn#7 Constructor <init>(this%0, code%1: Int) {
      this%0.code = code%1
    }
    fn#8 Initializer (this%0) {
      this%0.ON = new Mode(1)
      this%0.OFF = new class#4()
    }
    fn#9 off(this%0) {}
    fn#10 Constructor <init>(this%0) {
      Super(this%0).<init>(0)
    }
    "#);
}

#[test]
fn accessors_and_delegates() {
    assert_snapshot!(file("class A {
            var name: String = \"\"
                set(value) { field = value.trim() }
            val size: Int
                get() = name.length
            val store by lazy { open() }
            lateinit var late: Store
        }\n"), @r#"
    declare A = class#0
    class#0 Class A() {
      field name$field: String
      field store
      field late: Store
      method fn#1
      method fn#2
      method fn#3
      method fn#4
    }
    fn#0 Initializer () {}
    fn#1 Getter name(this%0) -> String {
      return name$field
    }
    fn#2 Setter name(this%0, value%1) {
      name$field = value%1.trim()
    }
    fn#3 Getter size(this%0) -> Int {
      return name.length
    }
    fn#4 Constructor <init>(this%0) {
      this%0.name$field = ("" as String)
      this%0.store = lazy(fn#5)
    }
    fn#5 (this%0, it%1) {
      return open()
    }
    "#);
}

#[test]
fn strings() {
    assert_snapshot!(body(r#"use("", "a\n\$", "x $s y ${s.trim()}!", """\d "$s" """, $$"$a $$s", '\t')"#), @r#"
    fn#1 run(s%0: String) {
      use("", "a\n$", Concat("x ", s%0, " y ", s%0.trim(), "!"), Concat("\\d \"", s%0, "\" "), Concat("$a ", s%0), "\t")
    }
    "#);
}

#[test]
fn operators() {
    assert_snapshot!(body("var n: Long = -1L\nn += 2\nm[s]!!.x = n++
        use(a + s + 1, s?.x ?: return, s as? Pet, s !is Pet, n !in 1..3, s to n, a or b, !ok(s) && a != b)
        use(Pet::class.java, ::make, s::trim, this::go, Pet.Companion.make())"), @r#"
    fn#1 run(s%0: String) {
      n%1 = (Subtract(0, 1) as Long)
      n%1 = (Add(n%1, 2) as Long)
      m[s%0].x = do {
        %2 = n%1
        n%1 = (Add(n%1, 1) as Long)
      } then %2
      use(Add(a, s%0, 1), Coalesce(s%0.x, do {
        return null
      } then %3), (s%0 as Pet), Not(InstanceOf(s%0, Pet)), Not(In(n%1, 1.rangeTo(3))), Tuple{s%0, n%1}, a.or(b), And(Not(ok(s%0)), Not(Equal(a, b))))
      use(Pet, make, <method>(s%0, "trim"), Unknown().go, Pet.make())
    }
    "#);
}

#[test]
fn calls() {
    assert_snapshot!(body("val (a, _, c) = find(s, limit = 1, *rest) { it }\ncall.receive<Order>()\ns(1)
        use(a + load<Pet>(s), a ?: load<Pet>(s), !has<Pet>(s), a + b.map { it }, a == b.get<Pet>().id)"), @r#"
    fn#1 run(s%0: String) {
      %1 = find(s%0, limit: 1, *rest, fn#2)
      a%2 = %1[0]
      c%3 = %1[2]
      call.receive(<type>: Order)
      s(1)
      use(Add(a%2, load(s%0, <type>: Pet)), Coalesce(a%2, load(s%0, <type>: Pet)), Not(has(s%0, <type>: Pet)), Add(a%2, b.map(fn#3)), Equal(a%2, b.get(<type>: Pet).id))
    }
    fn#2 (this%0, it%1) {
      return it%1
    }
    fn#3 (this%0, it%1) {
      return it%1
    }
    "#);
}

#[test]
fn lambdas() {
    assert_snapshot!(body("s.let { pet.apply { name = it; use(this, this@apply) } }
        each { (k, v), _ -> if (k) return@each 1 else v }\nval f = fun(x: Int): Int { return x }"), @r#"
    fn#1 run(s%0: String) {
      s%0.let(fn#2)
      each(fn#4)
      f%1 = fn#5
    }
    fn#2 (this%0, it%1) {
      return pet.apply(fn#3)
    }
    fn#3 (this%0, it%1 = it%1^2) {
      name = it%1
      return use(Coalesce(this%0, this%0^2), this%0)
    }
    fn#4 (this%0, %1, %5) {
      %2 = %1
      k%3 = %2[0]
      v%4 = %2[1]
      if k%3 {
        return 1
      } else {
        return v%4
      }
    }
    fn#5 f(x%0: Int) -> Int {
      return x%0
    }
    "#);
}

#[test]
fn a_return_in_a_lambda_leaves_the_function() {
    assert_snapshot!(body("s.let { return it }\nrest()"), @r#"
    fn#1 run(s%0: String) {
      s%0.let(fn#2)
      if Unknown() {
        return %1
      }
      rest()
    }
    fn#2 (this%0, it%1) {
      %1^1 = it%1
      return null
    }
    "#);
}

#[test]
fn receiver_lambdas_take_their_receiver_first() {
    assert_snapshot!(file("fun Page.build(block: Page.(Int) -> Unit, done: () -> Unit) {
            block(1); other.block(2); block(other, 3); done()
        }\n"), @r#"
    declare build = fn#1
    fn#0 Initializer () {}
    fn#1 build(this%0, block%1: <receiver lambda>[Page, Int], done%2) on Page {
      block%1(this%0, 1)
      block%1(other, 2)
      block%1(other, 3)
      done%2()
    }
    "#);
}

#[test]
fn branches_as_values() {
    assert_snapshot!(body(r#"val a = if (ok) s else { log(); "" }
        val b = when (val v = get()) { 1, 2 -> s; is Pet -> v; !in all -> throw Oops(); else -> null }
        when { ok -> go() }
        return try { a } catch (e: Oops) { b } finally { end() }"#), @r#"
    fn#1 run(s%0: String) {
      a%2 = do {
        if ok {
          %1 = s%0
        } else {
          log()
          %1 = ""
        }
      } then %1
      b%5 = do {
        v%4 = get()
        L0: {
          if Or(Equal(v%4, 1), Equal(v%4, 2)) {
            %3 = s%0
            break L0
          }
          if InstanceOf(v%4, Pet) {
            %3 = v%4
            break L0
          }
          if Not(In(v%4, all)) {
            throw Oops()
          }
          %3 = null
        }
      } then %3
      L1: {
        if ok {
          go()
          break L1
        }
      }
      return do {
        try {
          %6 = a%2
        } catch(Oops) as e%7 {
          %6 = b%5
        } finally {
          end()
        }
      } then %6
    }
    "#);
}

#[test]
fn loops() {
    assert_snapshot!(body("outer@ for ((k, v) in map) { while (ok) { if (k) continue@outer else break } }
        do { val more = step() } while (more)"), @r#"
    fn#1 run(s%0: String) {
      L0: {
        each item %1 in map {
          L1: {
            %2 = %1
            k%3 = %2[0]
            v%4 = %2[1]
            L2: {
              loop {
                if ok {} else {
                  break L2
                }
                L3: {
                  if k%3 {
                    break L1
                  } else {
                    break L2
                  }
                }
              }
            }
          }
        }
      }
      L4: {
        loop {
          L5: {
            more%5 = step()
          }
          if more%5 {} else {
            break L4
          }
        }
      }
    }
    "#);
}
