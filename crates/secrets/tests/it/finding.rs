//! What is reported, and its safe twins.

use lurcher_base::{Candidate, Confidence, LeftOut, Rule, Severity, Snapshot, SourceFile};
use lurcher_secrets::find;

use crate::{base62, find_in, github_token, hex, private_key};

fn confidences(path: &str, text: &str) -> Vec<Confidence> {
    find_in(&SourceFile::new(path, text)).iter().map(|candidate| candidate.confidence).collect()
}

/// Each line is a path and a file's text, with `⏎` for a line end. The secret, if there is one, is
/// between `«` and `»`.
fn check(cases: &str) {
    let mut failures = Vec::new();
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let (path, marked) = case.split_once(' ').unwrap();
        let expected: Vec<_> =
            marked.split('«').skip(1).map(|rest| rest.split('»').next().unwrap()).collect();
        for line_end in ["\n", "\r\n"] {
            let file = SourceFile::new(
                path,
                marked.trim().replace(['«', '»'], "").replace('⏎', line_end) + line_end,
            );
            let findings: Vec<_> =
                find_in(&file).into_iter().filter(|it| it.confidence > Confidence::Low).collect();
            let value = |it: &Candidate| -> String {
                let line = file.line(it.location.line).chars();
                line.take(it.location.end_column as usize - 1)
                    .skip(it.location.column as usize - 1)
                    .collect()
            };
            let found: Vec<_> = findings.iter().map(value).collect();
            if found != expected || findings.iter().any(|it| !it.code.contains("********")) {
                failures.push(format!("{case}\n    found {found:?}"));
            }
        }
    }
    failures.dedup();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn literals_given_to_secret_names_in_code() {
    check(
        r#"
        a.py    DB_PASSWORD = "«tulip77»"
        a.py    site.config["SECRET_KEY"] = '«change me later»'
        a.py    site.secret_key = b'«\xfd{H\xe5<\x95\xf9\xe3»'
        a.py    connect(host=h, passwd="«letmein»")
        a.py    password: str = "«tulip77»"
        a.py    SECRET_KEY = (⏎    "«tulip77»"⏎)
        a.py    SECRET_KEY = os.environ.get("SECRET_KEY", "«dev»")
        a.py    JWT_SECRET = os.getenv("SIGNER", default="«tulip77»")
        a.py    x = getenv("SMTP_PASS") or "«tulip77»"
        a.py    # password = "«tulip77»"
        a.py    user.set_password("«tulip77»")
        a.js    const jwtSecret = process.env.SIGNER || '«secret»';
        a.js    app.use(session({⏎  secret: '«purple monkey»',⏎}));
        a.ts    const db = { user: "app", password: "«tulip77»" };
        a.ts    // admin password: «tulip77»
        a.go    var dbPassword string = "«tulip77»"
        a.go    jwtKey := []byte("«my_secret_key»")
        A.java  props.put("password", "«tulip77»");
        A.java  builder.username("a").password("«tulip77»").build();
        A.java  @Value("${signer.secret:«tulip77»}") String s;
        A.java  String url = "jdbc:mysql://db/shop?user=app&password=«tulip77»";
        A.java  String body = "{\"password\":\"«tulip77»\"}";
        A.kt    val apiKey: String = "«tulip77tulip»"
        a.php   define('DB_PASSWORD', '«tulip77»');
        a.rb    opts = { 'password' => '«tulip77»' }
        a.cs    var s = "Server=db;User Id=sa;Password=«Tulip77!»;";
        a.py    ADMIN_PASSWORD = "«password»"
        a.py    DB_PASSWORD = "«tall green tulip»"
        a.py    RESET_TOKEN_SECRET = "«tul1p-s1gner»"
        a.py    get(url, auth=("admin", "«tulip77»"))
        "#,
    );
}

#[test]
fn labels_fields_placeholders_and_references_in_code() {
    check(
        r#"
        a.py    password = ""
        a.py    password = form["password"]
        a.py    PASSWORD = "password"
        a.py    PASSWORD_FIELD = "pw_input"
        a.py    API_KEY = "your-api-key-here"
        a.py    API_KEY = "SHOP_API_KEY"
        a.py    password = f"{stem}2024"
        a.py    password = "$2b$12$abcdefghijklmnopqrstuv"
        a.py    sql = "SELECT 1 FROM t WHERE password='" + p + "' AND a='b'"
        a.py    log("password=" + p + "tulip77")
        a.py    password = getpass("Password: ")
        a.py    password = read_secret("database1")
        a.py    needs = [("admin", "0002_later")]
        a.py    def f():⏎    """Call it so:⏎    login(password="tulip77")⏎    """
        a.js    const labels = { password: "Passwort", newPassword: "Choose a password" };
        a.js    const type = shown ? "password" : "tulip77";
        a.js    const roles = ["admin", "level2"];
        a.js    const key = "sidebar2collapsed";
        a.js    t("password", "Mot2passe");
        a.ts    enum Step { ResetPassword = "reset", ApiKey = "api-key", Token = "token" }
        a.ts    const rules = { password: "required|min:8" };
        a.rs    fn f() {}⏎#[cfg(test)]⏎mod tests {⏎    const PASSWORD: &str = "tulip77";⏎}
        a.py    ERR_DB_PASSWORD = "not set in the file"
        a.vue   <Editor :secret="draft" />
        A.java  static final String API_KEY = "X-Api-Key";
        A.java  static final String DB_PASSWORD = "shop.db.password";
        A.java  String token = "Bearer " + value;
        a.go    privateKey = "/etc/ssl/server1.pem"
        a.html  <input type="password" name="password" placeholder="tulip77">
        "#,
    );
}

#[test]
fn configuration_files() {
    check(
        r#"
        .env                    export DB_PASSWORD=«tulip77» # rotate
        .ENV.production         JWT_SECRET="«secret»"
        app.yml                 db:⏎  password: «123456»
        app.yml                 db:⏎  password: ${DB_PASSWORD:«tulip77»}
        compose.yaml            environment:⏎  - POSTGRES_PASSWORD=«password»⏎  - "REDIS_PASS=«tulip77»"
        pod.yaml                - name: DB_PASSWORD⏎  value: «tulip77»
        app.properties          spring.datasource.password = «p@ss-w0rd»
        app.json                {"smtp": {"pass": "«tulip77»"}}
        .env                    PASSWORD_ADMIN=«tul1p/2024»
        app.toml                client_secret = '«tulip77»'
        app.ini                 [db]⏎pwd: «tulip»
        Dockerfile              ENV DB_PASSWORD «tulip77»⏎ARG API_KEY=«tulip78»
        run.sh                  mysql --password=«tulip77» shop
        context.xml             <Resource user="app" password="«tulip77»"/>
        beans.xml               <property name="password" value="«tulip77»"/>
        web.xml                 <param-name>dbPassword</param-name>⏎<param-value>«tulip77»</param-value>
        settings.xml            <password>«tulip77»</password>
        .env                    DATABASE_URL=postgres://app:«tulip77»@db:5432/shop

        .env                    DB_PASSWORD=⏎NEXT=tulip77
        .env                    DB_PASSWORD=changeme⏎API_KEY=<your key>⏎TOKEN_URL=https://a.test/t1
        .env                    DATABASE_URL=postgres://${USER}:${PASSWORD}@db/shop
        .env                    DATABASE_URL=postgres://user:password@db/shop
        .env                    DATABASE_URL=postgres://USER:PASSWORD@db/shop
        .env.example            DB_PASSWORD=tulip77
        app.yml                 password:⏎  min-length: 12
        app.yml                 password: "{{ vault_password }}"⏎secret: *shared⏎pwd: ENC(abc123)
        values.yaml             existingSecret: shop1⏎secretKey: api-token⏎allowEmptyPassword: yes
        messages_de.properties  login.password=Kennwort
        locales/fr.json         {"password": "motdepasse"}
        README.md               password: tulip77
        run.sh                  DB_PASSWORD=$1⏎API_KEY="$(cat key)"
        "#,
    );
}

#[test]
fn sql_seeds() {
    check(
        r#"
        seed.sql  INSERT INTO people (name, password) VALUES ('a, b', '«tulip77»'),⏎('c', 'tulip78');
        seed.sql  CREATE TABLE people (id INT, n CHAR(9), pwd TEXT);⏎INSERT INTO people VALUES (1, 'a', md5('«tulip»'));
        seed.sql  CREATE USER 'app'@'%' IDENTIFIED BY '«tulip77»';
        seed.sql  CREATE ROLE app WITH LOGIN PASSWORD '«tulip77»';
        seed.sql  INSERT INTO people (name, password) VALUES ('a', '$2a$10$abcdefghijklmnopqrstuv');
        a.py      run("INSERT INTO people (name, password) VALUES (?, ?)", row)
        a.js      run("INSERT INTO people (name, password) VALUES ('a', '" + chosen + "')")
        "#,
    );
}

#[test]
fn a_providers_token_counts_wherever_it_stands() {
    let token = github_token();
    check(&format!(
        "a.py f('«{token}»')\nnotes.md Use «{token}».\na.py token = '«{token}»'\na.py f('A{token}')"
    ));
    check(&format!("a.py f('{}_{}')", "ghp", "x".repeat(36)));
}

#[test]
fn values_written_in_parts() {
    check(
        r#"
        a.py    DB_PASSWORD = "«tulip»" + "77poppy"
        A.java  String dbPassword = "«tu»"⏎    + "lip77";
        a.py    DB_PASSWORD = "tulip" + "77" + suffix
        A.java  static final String DB_PASSWORD = "shop" + ".db.password";
        "#,
    );
}

#[test]
fn passwords_on_command_lines() {
    check(
        r#"
        run.sh  mysql -u shop -p«tulip77» shop
        run.sh  curl -s -u "deploy:«tulip77»" https://a.test
        a.py    os.system("sshpass -p «tulip77» ssh " + host)
        run.sh  mysql -u shop -p shop1
        run.sh  mysql -u shop -p"$DB_PASSWORD"
        run.sh  curl -u deploy:${TOKEN} https://a.test
        run.sh  docker run --name mysql -p3306:3306 image
        run.sh  mysql shop && mkdir -pv2dir
        "#,
    );
}

#[test]
fn random_values_count_under_vague_names() {
    let value = base62(40);
    check(&format!(
        "a.py key = '«{value}»'\na.js h = {{ Authorization: 'Bearer «{value}»' }}\na.js row = {{ key: '{value}' }}"
    ));
    check(&format!(
        "a.py password = '{}'\na.py public_key = '{value}'\na.py checksum = '{value}'",
        hex(64)
    ));
}

#[test]
fn private_keys_need_a_body() {
    assert_eq!(confidences("tls/server.key", &private_key("\n")), [Confidence::High]);
    assert_eq!(
        confidences("account.json", &format!("{{\"private_key\": \"{}\"}}", private_key("\\n"))),
        [Confidence::High]
    );
    let markers_only = private_key("\n")
        .lines()
        .filter(|line| line.starts_with('-'))
        .collect::<Vec<_>>()
        .join("\", \"");
    assert_eq!(confidences("a.py", &format!("strip(\"{markers_only}\", \"{}\")", base62(64))), []);
}

#[test]
fn left_out_code_reports_only_a_providers_format() {
    let text =
        format!("password = 'tulip77'\nf('{}')\nKEY = '''{}'''", github_token(), private_key("\n"));
    let mut file = SourceFile::new("tests/a.py", text);
    file.left_out = Some(LeftOut::Test);
    let found = find_in(&file);
    assert_eq!((found.len(), found[0].location.line), (1, 2));
}

#[test]
fn development_set_up_gives_leads() {
    assert_eq!(confidences(".github/workflows/ci.yml", "DB_PASSWORD: tulip77"), [Confidence::Low]);
    assert_eq!(
        confidences("app.yml", "url: jdbc:postgresql://localhost/a\npassword: postgres"),
        [Confidence::Low]
    );
    assert_eq!(
        confidences(".env.development", &format!("API_KEY={}", base62(32))),
        [Confidence::Medium]
    );
}

#[test]
fn a_repeated_value_is_one_finding_with_each_place() {
    let found = find_in(&SourceFile::new(
        "a.py",
        format!("f(password='tulip77'){}g(password='tulip77')", "\n".repeat(30)),
    ));
    let lines: Vec<_> = found[0].traces[0].steps.iter().map(|step| step.location.line).collect();
    assert_eq!((found.len(), lines), (1, vec![1, 31]));
}

#[test]
fn the_engines_report_of_the_same_secret_is_dropped() {
    let snapshot =
        Snapshot::new(vec![SourceFile::new("a.py", "password = 'tulip77'\nsign('other')")]);
    let at_line = |line| {
        let place = snapshot.files()[0].locate(snapshot.files()[0].line_span(line));
        Candidate::new(
            Rule::named("hardcoded-secret"),
            Confidence::High,
            place,
            "engine".to_owned(),
        )
    };
    let mut candidates = vec![at_line(1), at_line(2)];
    find(&snapshot).add_to(&mut candidates);
    let kept: Vec<_> =
        candidates.iter().map(|it| (it.location.line, it.message == "engine")).collect();
    assert_eq!(kept, [(2, true), (1, false)]);
}

#[test]
fn a_chosen_password_in_a_compose_file_is_minor_unless_it_is_deployed() {
    let rate = |path: &str, value: &str| {
        let found = find_in(&SourceFile::new(
            path,
            format!("environment:\n  POSTGRES_PASSWORD: {value}\n"),
        ));
        (found[0].severity, found[0].confidence)
    };
    assert_eq!(rate("docker-compose.yml", "tulip"), (Severity::Low, Confidence::Medium));
    assert_eq!(rate("compose.override.yaml", "tulip").1, Confidence::Low);
    assert_eq!(rate("docker/local/compose.yaml", "tulip").1, Confidence::Low);
    for deployed in ["docker-compose.prod.yml", "deploy/compose.yaml", "values.yaml"] {
        assert_eq!(rate(deployed, "tulip"), (Severity::High, Confidence::Medium), "{deployed}");
    }
    assert_eq!(rate("docker-compose.yml", &base62(24)), (Severity::High, Confidence::High));
}

#[test]
fn each_name_of_a_tuple_has_its_own_value() {
    check(
        r#"
        a.py    user, password = "keeper", "«tulip»"
        a.go    password, user := "«tulip»", "keeper"
        a.js    const { apiKey, mode = "compact" } = options;
        a.js    const commonPasswords = ["tulip77", "poppy88"];
        a.py    extras = {"remote-auth": ("ldap", "saml2")}
        "#,
    );
}
