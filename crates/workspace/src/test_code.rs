//! Recognises tests by a build's layout or by their use of a test framework, never by "test" in a
//! name alone.

use std::collections::HashMap;

use lurcher_base::{Language, LeftOut, SourceFile};

/// Names that only a test runner gives meaning to.
const RUNNER_FOLDERS: [&str; 5] =
    ["__tests__", "__mocks__", "__fixtures__", "__snapshots__", "testdata"];
/// Names that a product might also use, so the files inside must bear them out.
const LIKELY_FOLDERS: [&str; 9] = [
    "test",
    "tests",
    "testing",
    "spec",
    "specs",
    "e2e",
    "e2e-tests",
    "cypress",
    "integration_tests",
];

const PYTHON_FRAMEWORKS: [&str; 8] = [
    "pytest",
    "unittest",
    "nose",
    "hypothesis",
    "django.test",
    "rest_framework.test",
    "fastapi.testclient",
    "flask_testing",
];
const JVM_FRAMEWORKS: [&str; 5] =
    ["org.junit", "junit.framework", "org.testng", "io.kotest", "kotlin.test"];
const DOTNET_FRAMEWORKS: [&str; 6] = [
    "Xunit",
    "TechTalk.SpecFlow",
    "Reqnroll",
    "NUnit.Framework",
    "Microsoft.VisualStudio.TestTools.UnitTesting",
    "TUnit",
];
const JAVASCRIPT_FRAMEWORKS: [&str; 11] = [
    "@jest/globals",
    "@playwright/test",
    "@testing-library",
    "ava",
    "bun:test",
    "chai",
    "mocha",
    "node:test",
    "supertest",
    "tape",
    "vitest",
];

pub(crate) fn is_test(file: &SourceFile) -> bool {
    let folders: Vec<_> = file.folder().split('/').collect();
    if folders.iter().any(|name| RUNNER_FOLDERS.contains(name))
        || folders.windows(3).any(is_test_source_set)
        || folders.iter().any(|it| is_dotnet_test_project(it))
    {
        return true;
    }
    match file.language {
        Some(Language::Go) => file.name().to_ascii_lowercase().ends_with("_test.go"),
        Some(Language::Python) => is_python_test(file),
        Some(Language::Ruby) => is_ruby_test(file, &folders),
        Some(Language::CSharp) => is_dotnet_test(file),
        Some(Language::Php) => is_php_test(file, &folders),
        Some(Language::Java | Language::Kotlin | Language::Groovy | Language::Scala) => {
            is_jvm_test(file, &folders)
        }
        Some(Language::JavaScript | Language::TypeScript) => is_javascript_test(file),
        _ => false,
    }
}

/// Maven's and Gradle's `src/test/java`, `src/integrationTest/kotlin` and the like.
fn is_test_source_set(folders: &[&str]) -> bool {
    let is_test_set =
        |set: &str| ["test", "it", "testFixtures"].contains(&set) || set.ends_with("Test");
    matches!(folders, ["src", set, "java" | "kotlin" | "groovy" | "scala" | "resources"] if is_test_set(set))
}

fn is_jvm_test(file: &SourceFile, folders: &[&str]) -> bool {
    let imports = file
        .text
        .lines()
        .take_while(|line| !line.ends_with('{'))
        .filter_map(|it| it.strip_prefix("import "));
    !folders.windows(2).any(|pair| pair == ["src", "main"])
        && imports
            .into_iter()
            .any(|import| is_among(import.trim_start_matches("static "), &JVM_FRAMEWORKS))
}

/// Tests are a project of their own, as `Shop.Tests` or `ShopTests.Api`, with their data in it.
fn is_dotnet_test_project(folder: &str) -> bool {
    folder.starts_with(char::is_uppercase)
        && folder.contains('.')
        && folder.split('.').any(|part| part.ends_with("Tests") || part == "Test")
}

fn is_dotnet_test(file: &SourceFile) -> bool {
    let marks_test = |line: &str| {
        let uses = line.trim_start_matches("global ").strip_prefix("using ");
        uses.is_some_and(|it| is_among(it, &DOTNET_FRAMEWORKS))
            || ["[Fact]", "[Theory]", "[Test]", "[TestMethod]", "[TestFixture]"].contains(&line)
    };
    file.text.lines().map(str::trim).any(marks_test)
}

/// PHPUnit's and Codeception's classes, and Pest's files, which are named alike.
fn is_php_test(file: &SourceFile, folders: &[&str]) -> bool {
    let stem = file.name().rsplit_once('.').map_or("", |(stem, _)| stem);
    let is_collected = ["Test", "Cest", "TestCase"].iter().any(|it| stem.ends_with(it));
    let is_among_tests =
        folders.iter().any(|it| LIKELY_FOLDERS.contains(&&*it.to_ascii_lowercase()));
    let extends_case = |line: &str| {
        line.split_once(" extends ").is_some_and(|(_, base)| base.contains("TestCase"))
    };
    is_collected && is_among_tests
        || (is_collected || is_among_tests) && file.text.lines().any(extends_case)
}

/// The files of RSpec, Minitest and Cucumber.
fn is_ruby_test(file: &SourceFile, folders: &[&str]) -> bool {
    let name = file.name().to_ascii_lowercase();
    let is_collected = name.starts_with("test_")
        || ["_spec.rb", "_test.rb", "_helper.rb"].iter().any(|it| name.ends_with(it));
    let opens_suite =
        |line: &str| ["RSpec.describe", "describe "].iter().any(|it| line.starts_with(it));
    is_collected && folders.iter().any(|it| LIKELY_FOLDERS.contains(it))
        || name.ends_with("_spec.rb") && file.text.lines().any(opens_suite)
        || folders.windows(2).any(|it| matches!(it, ["features", "step_definitions" | "support"]))
}

fn is_python_test(file: &SourceFile) -> bool {
    let name = file.name().to_ascii_lowercase();
    let is_collected =
        name.starts_with("test") || name.ends_with("_test.py") || name.ends_with("_tests.py");
    let mut imports = file
        .text
        .lines()
        .filter_map(|line| line.strip_prefix("import ").or_else(|| line.strip_prefix("from ")));
    let imports_framework = imports.any(|module| is_among(module, &PYTHON_FRAMEWORKS));
    let (mut defines_tests, mut defines_routes) = (false, false);
    for line in file.text.lines().take_while(|_| imports_framework || is_collected) {
        let code = line.trim_start().trim_start_matches("async ");
        defines_tests |= code.starts_with("def test") && !code.contains("(request")
            || code.starts_with("@pytest.")
            || line.starts_with("class ") && line.contains("TestCase");
        defines_routes |= line.starts_with('@')
            && line.contains(['"', '\''])
            && line.contains('/')
            && !line.contains("pytest");
    }
    // A program that carries its own tests is still a program.
    name == "conftest.py"
        || imports_framework && (is_collected || defines_tests && !defines_routes)
        || is_collected
            && defines_tests
            && !defines_routes
            && (file.text.contains("assert") || file.text.contains("TestCase"))
}

fn is_javascript_test(file: &SourceFile) -> bool {
    let opens_suite = |line: &str| {
        let rest = ["describe", "it", "test"].iter().find_map(|name| line.strip_prefix(name));
        rest.is_some_and(|rest| {
            ["(\"", "('", "(`", ".each", ".skip", ".describe("]
                .iter()
                .any(|it| rest.starts_with(it))
        })
    };
    let imports_framework = |line: &str| {
        !line.starts_with([' ', '\t', '/'])
            && (line.starts_with("import ")
                || line.starts_with("} from ")
                || line.contains("require("))
            && line
                .split(['"', '\''])
                .nth(1)
                .is_some_and(|module| is_among(module, &JAVASCRIPT_FRAMEWORKS))
    };
    // Runners put `describe` and `it` in scope with no import.
    let is_collected =
        [".test.", ".spec.", ".cy.", "-spec."].iter().any(|mark| file.name().contains(mark));
    file.text.lines().any(|line| {
        opens_suite(if is_collected { line.trim_start() } else { line }) || imports_framework(line)
    })
}

/// Whether an import names one of the packages, or something in one.
fn is_among(import: &str, packages: &[&str]) -> bool {
    let mut rests = packages.iter().filter_map(|package| import.strip_prefix(package));
    rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '/', ' ', ',', ';']))
}

/// Helpers and fixtures use no framework. They are tests when they lie in a test folder among
/// enough that do.
pub(crate) fn spread_through_folders(files: &[SourceFile], reasons: &mut [Option<LeftOut>]) {
    fn likely_folders(file: &SourceFile) -> impl Iterator<Item = &str> {
        let folders = file.path.match_indices('/').map(|(end, _)| &file.path[..end]);
        folders.filter(|folder| {
            LIKELY_FOLDERS.contains(&folder.rsplit('/').next().unwrap_or_default())
        })
    }
    let mut tests_and_code: HashMap<&str, (usize, usize)> = HashMap::new();
    for (file, reason) in files.iter().zip(reasons.iter()) {
        if file.language.is_some_and(|language| language != Language::Template)
            && !file.text.trim().is_empty()
        {
            for folder in likely_folders(file) {
                let (tests, code) = tests_and_code.entry(folder).or_default();
                *tests += usize::from(*reason == Some(LeftOut::Test));
                *code += 1;
            }
        }
    }
    for (file, reason) in files.iter().zip(reasons) {
        if likely_folders(file)
            .any(|folder| tests_and_code.get(folder).is_some_and(|(tests, code)| tests * 3 > *code))
        {
            reason.get_or_insert(LeftOut::Test);
        }
    }
}
