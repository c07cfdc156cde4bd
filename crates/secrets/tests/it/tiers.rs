//! What is lowered to `info`, each beside a twin that is not.

use lurcher_base::{Candidate, Confidence, Rule, Snapshot, SourceFile};
use lurcher_secrets::find;

use crate::{base62, github_token, private_key};

fn graded(files: &[(&str, &str)]) -> Vec<Candidate> {
    let app = [("shop/app.py", "import os"), ("shop/cart.py", "import os")];
    let files = files.iter().chain(&app).map(|(path, text)| SourceFile::new(*path, *text));
    let mut candidates = Vec::new();
    find(&Snapshot::new(files.collect())).add_to(&mut candidates);
    candidates
}

/// Each line is what must become of the first file's secrets, and then files parted by `┃`: a path
/// and a text, with `⏎` for a line end.
pub fn check(cases: &str) {
    let mut failures = Vec::new();
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let (expected, files) = case.split_once(' ').unwrap();
        for line_end in ["\n", "\r\n"] {
            let files = files.replace('⏎', line_end);
            let files = files.split('┃').map(|file| file.trim().split_once(' ').unwrap());
            let files = Vec::from_iter(files.map(|(path, text)| (path, text.trim_start())));
            let tier = |it: &Candidate| match it.confidence {
                Confidence::Low => "lead",
                _ if it.is_info() && it.why_info.is_some() => "info",
                _ => "finding",
            };
            let graded = graded(&files);
            let tiers = graded.iter().filter(|it| it.location.file == files[0].0).map(tier);
            let tiers = Vec::from_iter(tiers).join(",");
            if tiers != expected.replace("none", "") {
                failures.push(format!("{case}\n    got {tiers}"));
            }
        }
    }
    failures.dedup();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn material_that_nothing_deployed_uses() {
    check(
        r#"
        info    .github/workflows/check.yml  services:⏎  db:⏎    env:⏎      POSTGRES_PASSWORD: tulip77
        lead    .github/workflows/deploy.yml env:⏎  DB_PASSWORD: tulip77
        lead    .github/workflows/check.yml  env:⏎  SMTP_PASSWORD: tulip77
        lead    .github/workflows/check.yml  env:⏎  DB_HOST: db.acme.io⏎  DB_PASSWORD: tulip77
        finding .github/workflows/check.yml  env:⏎  URL: postgres://app:tulip77@db.acme.io/shop
        info    .devcontainer/setup.sh       export ADMIN_PASSWORD=tulip77
        info    conf/development.py  SECRET_KEY = "tulip77"
        finding conf/development.py  SECRET_KEY = "tulip77" ┃ conf/live.py from .development import *
        finding conf/development.py  SECRET_KEY = "tulip77" ┃ wsgi.py use("conf.development")
        finding conf/development.py  SECRET_KEY = "tulip77" ┃ conf/__init__.py load(getenv("M", "development"))
        info    res/app-dev.yml  jwt:⏎  secret: tulip77 ┃ res/app.yml profiles:⏎  active: main
        finding res/app-dev.yml  jwt:⏎  secret: tulip77 ┃ res/app.yml profiles:⏎  active: ${P:dev}
        info    .env.development JWT_SECRET=tulip77
        finding .env.development JWT_SECRET=tulip77 ┃ Dockerfile COPY .env.development .env
        info    db/seed.js  const password = "tulip77";
        finding db/seed.js  const password = "tulip77"; ┃ entrypoint.sh npx orm db seed
        finding db/seed.js  const password = "tulip77"; ┃ main.js require("./db/seed")
        finding pages/api/demo.js  const password = "tulip77";
        info    tools/demo/run.py  password = "tulip77"
        finding demo/run.py  password = "tulip77" ┃ demo/a.py x ┃ demo/b.py x
        finding src/main/java/demo/Login.java  String password = "tulip77";
        finding k8s/test/app.yml  password: tulip77
        "#,
    );
}

#[test]
fn what_another_party_issued_is_live_wherever_it_is() {
    let (token, key, pem) = (github_token(), base62(32), private_key("⏎"));
    check(&format!(
        "finding .github/workflows/check.yml A: {token}
         finding db/seed.js f('{token}')
         finding .env.development API_KEY={key}
         info    .env.development SECRET_KEY={key}
         info    auth/test/key.pem {pem}
         finding auth/key.pem {pem}
         finding auth/test/id_rsa {pem}"
    ));
}

#[test]
fn simple_passwords_of_stores_on_the_same_machine() {
    check(&format!(
        r#"
        info    app.py   URL = "postgres://app:tulip77@localhost/shop"
        finding app.py   URL = "postgres://app:tulip77@db/shop"
        finding app.py   URL = "postgres://app:{}@localhost/shop"
        finding prod.env URL=postgres://app:tulip77@localhost/shop
        info    .env     DB_HOST=127.0.0.1⏎DB_PASSWORD=tulip77
        finding .env     DB_HOST=127.0.0.1⏎ADMIN_PASSWORD=tulip77
        finding .env     DB_HOST=10.0.3.7⏎DB_PASSWORD=tulip77
        info    app.yml  store:⏎  url: jdbc:h2:file:./data⏎  password: tulip77
        finding app.yml  console:⏎  host: localhost⏎  password: tulip77
        finding app.yml  db:⏎  host: ${{DB_HOST:localhost}}⏎  password: tulip77
        finding app.yml  cache:⏎  host: localhost⏎db:⏎  password: tulip77
        info    app.py   mysql.connect(host="localhost", password="tulip77")
        finding app.py   DB_HOST = "localhost"⏎SECRET_KEY = os.getenv("SECRET_KEY", "tulip77")
        "#,
        base62(24)
    ));
}

#[test]
fn compose_stacks() {
    let app = "services:⏎  app:⏎    build: .⏎    ports:⏎      - 80:80⏎    environment:";
    let db = "⏎  db:⏎    image: postgres:16⏎    environment:⏎      POSTGRES_PASSWORD: tulip77";
    let (url, open) = ("⏎      URL: postgres://app:tulip77@db/shop", "⏎    ports:⏎    - 5432:5432");
    check(&format!(
        "info,info       compose.yml {app}{url}{db}
         info,info       compose.yml {app}{url}{db}⏎    ports: ['127.0.0.1:5432:5432']
         finding,finding compose.yml {app}{url}{db}{open}
         info,info       compose.prod.yml {app}{url}{db}
         finding,finding compose.prod.yml {app}{url}{db}{open}
         finding,finding compose.prod.yml {app}{url}{db} ┃ compose.yml {app}{db}{open}
         finding,finding compose.yml {app}{url}{db}⏎  console:⏎    image: adminer{open}
         finding,finding compose.yml {app}{url}{db}⏎    networks: [all]⏎networks:⏎  all:⏎    external: true
         finding,info    compose.yml {app}⏎      JWT_SECRET: poppy88{db}
         finding,info    compose.yml {app}⏎      ADMIN_PASSWORD: poppy88{db}
         info,info       compose.yml {app}⏎      JWT_SECRET: poppy88⏎    command: npm run dev{db}{open}
         info            compose.yml services:{db}{open}
         finding         compose.yml services:{db}{open}⏎    restart: always"
    ));
}

#[test]
fn parts_of_a_file_that_production_does_not_run() {
    check(
        r#"
        info    a.py  class TestingConfig(Base):⏎    SECRET_KEY = "tulip77"
        finding a.py  class Config:⏎    SECRET_KEY = "tulip77"
        finding a.py  class TestConfig:⏎    SECRET_KEY = "tulip77"⏎class Live(TestConfig):⏎    pass
        info    a.js  if (process.env.NODE_ENV === "test") {⏎  jwtSecret = "tulip77";⏎}
        finding a.js  if (process.env.NODE_ENV !== "production") {⏎  jwtSecret = "tulip77";⏎}
        finding a.js  if (env === "test") {⏎  f();⏎} else {⏎  jwtSecret = "tulip77";⏎}
        finding a.js  const env = given || "dev";⏎if (env === "dev") {⏎  jwtSecret = "tulip77";⏎}
        finding a.js  if (user === "demo") {⏎  password = "tulip77";⏎}
        info,finding a.yml  test:⏎  password: tulip77⏎production:⏎  password: poppy88
        "#,
    );
}

#[test]
fn a_clients_key() {
    let (google, key) = (format!("{}{}", "AIza", base62(35)), base62(32));
    check(&format!(
        "info    public/places.js  load('{google}')
         finding geocode.py        load('{google}')
         finding public/chat.js    new GoogleGenerativeAI('{google}')
         info    .env              NEXT_PUBLIC_PLACES={google}
         info    public/a.js       const mapsApiKey = '{key}';
         finding public/a.js       const billingApiKey = '{key}';
         finding server/a.js       const mapsApiKey = '{key}';"
    ));
}

#[test]
fn values_that_are_something_else() {
    let certificate = private_key("⏎").replacen("-----⏎", "-----⏎MIIFRDCC", 1);
    check(&format!(
        r#"
        none    package.json  {{"dependencies": {{"@acme/api-key": "1.6.23"}}}}
        finding app.json      {{"api-key": "1x6y23"}}
        none    a.html        <input #access_secret="ngModel" />
        none    a.ts          enum Column {{ s3SecretKey = 'S3_SECRET_KEY' }}
        none    rows.xml      <column name="hashedpassword" value="{}"/>
        none    key.pem       {certificate}
        "#,
        base62(30)
    ));
}

#[test]
fn the_engines_constants_are_graded_too_and_info_is_masked_everywhere() {
    let text = "sign('tulip77')\nDB_PASSWORD = 'poppy88'";
    let files = [("tools/demo/a.py", text), ("a.py", "sign('daisy99')"), ("b.py", "")];
    let snapshot = Snapshot::new(files.map(|(path, text)| SourceFile::new(path, text)).into());
    let constant = |path| {
        let place = snapshot.get(path).unwrap().locate(lurcher_base::Span::new(5, 14));
        Candidate::new(Rule::named("hardcoded-secret"), Confidence::High, place, String::new())
    };
    let (mut candidates, found) = (vec![constant("a.py"), constant(files[0].0)], find(&snapshot));
    found.add_to(&mut candidates);
    assert_eq!(Vec::from_iter(candidates.iter().map(Candidate::is_info)), [false, true, true]);
    assert!(!found.mask(&snapshot, &[]).text("It is poppy88.").contains("poppy88"));
}

#[test]
fn one_secret_in_several_files_is_a_group() {
    let same = "DB_PASSWORD = 'tulip77'";
    let files = [("a.py", same), ("b.py", same), ("c.py", "FTP_PASSWORD = 'tulip77'")];
    let groups = Vec::from_iter(graded(&files).into_iter().map(|it| it.group));
    let group = Some("with the secret that is at a.py:1".to_owned());
    assert_eq!(groups, [group.clone(), group, None]);
}

#[test]
fn folders_of_tests_with_longer_names() {
    check(
        r#"
        info    integration-tests/db.js  const password = "tulip77";
        info    libs/e2e_tests/compose.yml  services:⏎  web:⏎    environment:⏎      JWT_SECRET: tulip77
        info    qa/browser_test_utils/a.py  password = "tulip77"
        info    test-server/a.js  const password = "tulip77";
        finding test-server/a.js  const password = "tulip77"; ┃ main.js require("./test-server/a")
        finding test-server/a.js  const password = "tulip77"; ┃ Dockerfile CMD node test-server/a.js
        info    till-test/a.js    const password = "tulip77"; ┃ till-core/b.js f()
        finding speed-test/a.js   const password = "tulip77";
        finding lab-tests/a.js    const password = "tulip77";
        finding test-results/a.js const password = "tulip77";
        finding latest-api/a.js   const password = "tulip77";
        "#,
    );
}

#[test]
fn mentions_that_put_nothing_to_use() {
    check(
        r#"
        info    test/a.js  const password = "tulip77"; ┃ b.js import plan from "./test-plan";
        info    test/a.js  const password = "tulip77"; ┃ b.js if (/from/.test(sql)) f();
        finding demo/a.js  const password = "tulip77"; ┃ b.js import rows from "@till/demo-data";
        finding test/a.js  const password = "tulip77"; ┃ b.js export * from "./test/a";
        info    conf/development.py  SECRET_KEY = "tulip77" ┃ b.py help = "Reads from disk in development"
        finding conf/development.py  SECRET_KEY = "tulip77" ┃ manage.py use("conf.development") ┃ Dockerfile CMD ./manage.py runserver
        info    .github/workflows/check.yml  env:⏎  DB_PASSWORD: tulip77 ┃ .github/workflows/release.yml uses: ./.github/workflows/check.yml
        finding .github/workflows/ship.yml   env:⏎  DB_PASSWORD: tulip77⏎run: helm upgrade ┃ .github/workflows/release.yml uses: ./.github/workflows/ship.yml
        "#,
    );
}

#[test]
fn prose_fields_and_events_are_no_secrets() {
    check(
        r#"
        none    a.properties  form.password=\u041f\u0430\u0440\u043e\u043b\u044c
        finding a.properties  form.password=\u041f\u0430\u0440\u043e77
        finding a.properties  form.password=\u006a\u006f\u006c\u006c\u0079
        none    a.go   password2 = r.PostFormValue("password2")
        finding a.go   password2 = []byte("password2")
        none    a.vue  const emit = defineEmits(['update:pageSize', 'openBasicView'])
        finding a.vue  const header = 'Basic ' + btoa('update:tulip77')
        "#,
    );
}

#[test]
fn a_message_never_names_a_password_that_is_its_own_name() {
    let found = graded(&[("a.py", "password1 = 'password1'\nother_password = 'password7'")]);
    assert_eq!(found[0].message, "A fixed secret is written here.");
    assert!(found[1].message.starts_with("`other_password`"));
}

#[test]
fn flags_and_targets_that_production_does_not_run() {
    check(
        r#"
        info    a.js  if (site?.isDemo) {⏎  password = "tulip77";⏎}
        info    a.py  if app.testing:⏎    SECRET_KEY = "tulip77"
        finding a.js  if (!site.isDemo) {⏎  password = "tulip77";⏎}
        finding a.js  const demo = given ?? true;⏎if (demo) {⏎  password = "tulip77";⏎}
        finding a.py  if DEBUG:⏎    SECRET_KEY = "tulip77"
        info    Makefile  smoke-test: build⏎	ADMIN_PASSWORD=tulip77 ./till
        finding Makefile  deploy-test: build⏎	ADMIN_PASSWORD=tulip77 ./till
        finding Makefile  serve: test⏎	ADMIN_PASSWORD=tulip77 ./till
        "#,
    );
}

#[test]
fn a_stores_password_behind_an_anchor() {
    let shared = "x-db: &db⏎  POSTGRES_PASSWORD: &word tulip77⏎services:⏎  app:⏎    build: .";
    let db = "⏎  db:⏎    image: postgres⏎    environment:⏎      <<: *db";
    check(&format!(
        "info    compose.yml {shared}{db}
         finding compose.yml {shared}{db}⏎    ports:⏎    - 5432:5432
         finding compose.yml {shared}{db}x"
    ));
}

#[test]
fn classes_of_test_data() {
    let (path, text) = ("src/main/java/CartTestData.java", r#"String password = "tulip77";"#);
    check(&format!(
        "info    {path} {text}
         finding {path} {text} ┃ src/main/java/Main.java new CartTestData().load();
         finding {path} package a;⏎@Component⏎class CartTestData {{ {text} }}"
    ));
}

#[test]
fn the_secrets_of_one_file_or_block_of_settings_are_a_group() {
    let lines = ["A_PASSWORD='tulip77'", "B_PASSWORD='poppy88'", "C_PASSWORD='daisy99'"];
    let (close, far) = (lines.join("\n"), lines.join("\n\n\n\n"));
    let grouped =
        |path, text: &str| graded(&[(path, text)]).iter().flat_map(|it| &it.group).count();
    assert_eq!([grouped(".env", &far), grouped("a.py", &close), grouped("a.py", &far)], [3, 3, 0]);
}

#[test]
fn a_clients_copy_of_a_stores_password() {
    let db = "⏎  db:⏎    image: postgres⏎    environment:⏎      POSTGRES_PASSWORD: tulip77";
    let (closed, open) =
        (format!("services:⏎  app:⏎    build: .{db}"), "⏎    ports:⏎    - 5432:5432");
    let (default, fixed) =
        (r#"word = os.getenv("DB_PASSWORD", "tulip77")"#, r#"DB_PASSWORD = "tulip77""#);
    check(&format!(
        r#"
        info    a.py {default} ┃ compose.yml {closed}
        finding a.py {fixed} ┃ compose.yml {closed}
        finding a.py {default}
        finding start.sh DB_PASSWORD=${{DB_PASSWORD:-tulip77}} ┃ compose.yml {closed}
        finding stores.yml services:{db}{open} ┃ compose.yml {closed}
        info    .env DB_PASSWORD=tulip77 ┃ compose.yml {closed}
        finding a.py {default} ┃ compose.yml {closed}{open}
        finding a.py {default} ┃ compose.yml {closed} ┃ compose.prod.yml {closed}{open}
        info    a.py {default} ┃ compose.dev.yml {closed}{open}
        finding .env DB_PASSWORD=tulip77 ┃ compose.dev.yml {closed}{open}
        finding a.py DB_HOST = "db.acme.io"⏎{default} ┃ compose.yml {closed}
        finding .env ADMIN_PASSWORD=tulip77 ┃ compose.yml {closed}
        finding .env DB_PASSWORD=poppy88 ┃ compose.yml {closed}
        "#
    ));
}

#[test]
fn material_with_longer_names() {
    let (js, go) = (r#"const password = "tulip77";"#, r#"var password = "tulip77""#);
    check(&format!(
        r#"
        info    cmd/demoData/main.go {go}
        finding cmd/demoBooking/main.go {go}
        info    scripts/fillTestDb.js {js}
        finding scripts/fillTestDb.js {js} ┃ main.js import "./scripts/fillTestDb";
        finding scripts/speedTest.js {js}
        info    integration/setup.go {go} ┃ integration/integration_test.go package integration
        finding integration/setup.go {go}
        info    internal/carttest/carttest.go {go} ┃ tests/a_test.go import "shop/internal/carttest"
        finding internal/contest/contest.go {go}
        "#
    ));
}

#[test]
fn variables_of_a_command_that_runs_tests() {
    check(
        "info    cover.sh  ADMIN_PASSWORD=tulip77 CGO=0 go test ./...
         info    cover.sh  AWS_SECRET=secret pytest
         finding cover.sh  SMTP_PASSWORD=tulip77 pytest
         finding cover.sh  ADMIN_PASSWORD=tulip77 ./till && go test
         finding cover.sh  export ADMIN_PASSWORD=tulip77; go test",
    );
}

#[test]
fn settings_that_every_deployed_module_replaces() {
    let base = r#"conf/base.py SECRET_KEY = "tulip77""#;
    let (takes, sets) = ("from .base import *⏎", r#"SECRET_KEY = os.environ["SECRET_KEY"]"#);
    let (live, dev) = (format!("┃ conf/live.py {takes}{sets}"), format!("┃ conf/dev.py {takes}"));
    check(&format!(
        r#"
        info    {base} {live} {dev}
        finding {base} {dev}
        finding {base} {live} {dev} ┃ wsgi.py use("conf.dev")
        finding {base} {live} ┃ wsgi.py use("conf.base")
        finding {base} {live} ┃ conf/worker.py {takes}
        finding {base} ┃ conf/live.py {takes}try:⏎    {sets}
        finding {base} ┃ conf/live.py {takes}SECRET_KEY = os.getenv("KEY", SECRET_KEY)
        "#
    ));
}

#[test]
fn translations_and_samples_on_a_page() {
    check(
        r#"
        none    app/Language/fi/Account.php  <?php⏎$text['Password'] = 'Salasana';
        none    res/lang_fi.properties       password = Salasana
        finding app/Language/Client.php      <?php⏎$text['Password'] = 'Salasana';
        finding app/fi/Account.php           <?php⏎$text['Password'] = 'Salasana';
        none    app/Account.cs       class A { string Password = "**HIDDEN**"; }
        none    types/shop.d.ts      declare const password = "tulip77";
        info    views/help.html  <pre>⏎DB_PASSWORD="tulip77"⏎</pre>
        finding views/help.html  <pre>a</pre>⏎<script>const DB_PASSWORD="tulip77"</script>
        "#,
    );
}

#[test]
fn what_frameworks_and_their_tools_write() {
    check(
        r#"
        none    lng/czech.lng.php  <?php $lng['login']['password'] = 'tajne';
        finding lib/login.php      <?php $db['password'] = 'tulip77';
        none    config.dist.php    <?php $db_password = 'tulip77';
        none    app/Setup.php      <?php const DRAFT_SECRET_SESSION_KEY = 'draft-of-secret';
        finding app/Setup.php      <?php const SESSION_SECRET_KEY = 'draft-of-secret';
        none    app/Form.php       <?php $rules['secret_key'] = 'required|string';
        none    doc/client.rb      password = "tulip77"
        info    config/environments/test.rb        config.secret_key_base = 'tulip77'
        finding config/environments/production.rb  config.secret_key_base = 'tulip77'
        info    script/reset-db.sh  export DATABASE_PASSWORD=tulip77
        finding script/reset-db.sh  export DATABASE_HOST=db.acme.io⏎export DATABASE_PASSWORD=tulip77
        none    web/field.ts       let kind: "text" | "password" = "tulip";
        info    src/DataFixtures/Users.php  <?php $password = 'tulip77';
        info    config/secrets.yml development:⏎  secret_key_base: tulip77⏎production:⏎  other: 1
        finding config/secrets.yml development:⏎  other: 1⏎production:⏎  secret_key_base: tulip77
        info    compose.yml        # For development only.⏎services:⏎  web:⏎    environment:⏎      ADMIN_PASSWORD: tulip77
        finding compose.yml        # The shop.⏎services:⏎  web:⏎    environment:⏎      ADMIN_PASSWORD: tulip77
        "#,
    );
}

#[test]
fn the_letter_case_of_an_extension_changes_no_tier() {
    check(
        r#"
        info    conf/users.xml  <!-- for example <user name="ann" password="tulip77"/> -->
        info    conf/users.XML  <!-- for example <user name="ann" password="tulip77"/> -->
        "#,
    );
}
