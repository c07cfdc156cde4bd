use crate::lower::testing::{ir, survives_damage};

const DECLARATIONS: &str = r#"
global using Shop.Data;
using static System.Math;
using Db = Shop.Data.Context;
namespace Shop.Web;

[Route("api/[controller]"), AuthorizeAttribute(Roles = "admin")]
public partial class Pets<T>(IStore<Pet> store, int size = 3) : Base(size), IDisposable where T : Pet
{
    const string Kind = "cat";
    private readonly List<string> names = new() { "a" };
    public string Name { get; set; } = "";
    public int Age { get => field; set => field = value; }
    public string Title => Name + Kind;
    public string this[int at] => names[at];
    public (bool Ok, string Why) Check(T pet, params string[] rest) => (true, "fine");
    bool TryFind(string key, out Pet found) { found = store.Find(key); return true; }
}
public record Tag(string Text);
enum Size { Small, Large = 4 }
static class Texts
{
    public static string Shout(this string text) => text.ToUpper();
    extension(Pet pet) { public string Label() => pet.Name; }
}
"#;

const CODE: &str = r#"
var app = Build(args);
if (!int.TryParse(app?.Query["id"]!, out var id)) goto done;
var (left, _) = (1, $"a{id,3:x}{{b}}" + @"c""d" + """ e """);
var pet = new Pet(1) { Name = nameof(app.Query), Tags = { "a" }, ["k"] = 2 } with { Age = 3 };
string[] all = ["a", .. Rest()];
foreach (var (key, value) in pet.Notes) Use(all[^1], key[1..], new { key, Size = value });
var kind = pet switch { null => 0, Cat { Age: > 2 } cat when cat.Tame => 1, _ => throw new Bad() };
switch (kind) { case 1: case Size.Small: Use(1); break; default: return; }
var found = from it in all join tag in Tags on it equals tag.Name where it == left select tag;
try { using var file = await Open<Log>().ConfigureAwait(false); } catch (Bad bad) when (bad.Soft) { throw; }
done:
if (pet is not Cat other || left is 1 or 2) lock (app) app.Run(async it => await Local(it));
int Local(int number) => number ??= id++;
"#;

#[test]
fn declarations() {
    insta::assert_snapshot!(ir("Pets.cs", DECLARATIONS), @"");
}

#[test]
fn statements_and_expressions() {
    insta::assert_snapshot!(ir("Program.cs", CODE), @"");
}

#[test]
fn damaged_code_lowers() {
    survives_damage("Pets.cs", DECLARATIONS);
    survives_damage("Program.cs", CODE);
}
