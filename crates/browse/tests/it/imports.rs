//! What a file imports and what imports it, with no help from the engine.

use serde_json::json;

use crate::{answer, browser};

#[test]
fn an_import_leads_to_its_file_and_back() {
    let cases = [
        ("pkg/a/x.py", "from ..b import y", "pkg/b/y.py"),
        ("tests/x.py", "import pkg.b", "src/pkg/b/__init__.py"),
        ("app/x.ts", "import y from '@shared/util'", "shared/util/index.ts"),
        ("app/x.js", "const y = require('../y')", "y.mjs"),
        ("app/x.ts", "import { y } from 'kit'", "packages/kit/src/index.ts"),
        ("m/src/a/X.java", "import static b.Y.Inner.run;", "n/src/b/Y.java"),
        ("src/a/x.kt", "import b.helper\n", "src/b/Helpers.kt"),
        ("x.go", "package x\nimport \"example.com/shop/db\"\n", "db/y.go"),
        ("core/src/a/x.rs", "use super::super::b::{Y};", "core/src/b/mod.rs"),
        ("cli/src/main.rs", "use shop_core::b::Y;", "core/src/b.rs"),
        ("web/x.php", "<?php use Acme\\Shop\\Model\\Y;", "src/Model/Y.php"),
        ("web/x.php", "<?php include '../y.php';", "y.php"),
        ("app/x.rb", "require 'shop/y'", "lib/shop/y.rb"),
        ("Web/X.cs", "using Acme.Shop.Model;", "Shop/Model/Y.cs"),
        ("src/x.cpp", "#include <shop/y.h>\n", "include/shop/y.h"),
    ];
    for (importer, text, imported) in cases {
        let browser = browser(&[
            (importer, text),
            (imported, ""),
            ("go.mod", "module example.com/shop"),
            ("core/Cargo.toml", "[package]\nname = \"shop-core\""),
            ("packages/kit/package.json", "{\"name\": \"kit\"}"),
        ]);
        let ask = |path| answer(&browser, "get_dependencies", json!({ "file_path": path }));
        assert!(ask(importer).ends_with(&format!("-> {imported}")), "{text}: {}", ask(importer));
        assert!(
            ask(imported).contains(&format!("Imported by:\n{importer}:")),
            "{text}: {}",
            ask(imported)
        );
    }
}

#[test]
fn a_library_is_not_taken_for_a_file_of_its_name() {
    let browser = browser(&[
        ("app/__init__.py", ""),
        ("app/json.py", ""),
        ("app/x.py", "import json"),
        ("app/react.ts", ""),
        ("app/x.ts", "import 'react'"),
    ]);
    for path in ["app/x.py", "app/x.ts"] {
        assert!(
            answer(&browser, "get_dependencies", json!({ "file_path": path }))
                .ends_with("(not in the project)")
        );
    }
}

#[test]
fn a_ruby_file_never_requires_javascript() {
    use lurcher_base::{Language, Snapshot, SourceFile};
    use lurcher_imports::{Imports, Target};

    let snapshot =
        Snapshot::new(["app.rb", "cart.js"].map(|path| SourceFile::new(path, "")).into());
    let imports = Imports::new(&snapshot, &|_| Vec::new().into());
    let from = snapshot.find("app.rb").unwrap();
    let target = |module| imports.target(&snapshot, from, Language::Ruby, module, &|_| false);
    assert_eq!(target("./cart"), Target::Missing);
    assert_eq!(target("json"), Target::Library("json".into()));
}
