//! Values in deployed files that open nothing, each beside a twin that does.

use crate::tiers::check;
use crate::{base62, hex, random};

#[test]
fn examples_in_comments_and_manual_pages() {
    let token = base62(30);
    check(&format!(
        r#"
        info    app.conf  # Quote it, for example DB_PASSWORD="tulip77"
        finding app.conf  # Was DB_PASSWORD="tulip77"
        finding app.conf  # For example DB_PASSWORD="{token}"
        info    a.js      // password: "123456",
        info    a.js      // password: "tulip77",
        finding a.js      // host: "db.acme.io",⏎// password: "tulip77",
        info    app.properties  # See https://acme.io/help⏎#store.password=tulip77
        finding app.properties  #store.url=jdbc:mysql://10.0.3.7/shop⏎#store.password=tulip77
        info    app.properties  #server.store=till.jks⏎#server.password=tulip77
        finding a.py      # lock = Lock(ip="10.0.3.7", password="tulip77")
        finding prod.properties #store.password=tulip77
        finding app.properties  #link.secret={token}
        info    app.properties  #link.demoKey.secret={token}
        finding app.properties  link.demoKey.secret={token}
        info    beans.xml  <!--⏎<property name="password" value="tulip77"/>⏎-->
        finding beans.xml  <!-- a -->⏎<property name="password" value="tulip77"/>
        finding page.html  <!-- <user password="tulip77"/> -->
        finding a.js      // smtpPassword: "123456",
        finding a.js      password: "123456",
        info    compose.yml  services:⏎  # db:⏎  #   environment:⏎  #     ROOT_PASSWORD: tulip77
        finding compose.prod.yml  services:⏎  # db:⏎  #   environment:⏎  #     ROOT_PASSWORD: tulip77
        info    till.8    .TH TILL 8⏎Such as "user=ann password=tulip77".
        finding till.8    Such as "user=ann password=tulip77".
        info    a.go      package a⏎/*⏎{{⏎  "access_token": "{token}",⏎  "expires_in": 600⏎}}⏎*/
        finding a.go      package a⏎/*⏎{{⏎  "access_token": "{token}"⏎}}⏎*/
        finding a.js      a = 1⏎/* x */⏎b = {{⏎  "access_token": "{token}",⏎  "expires_in": 600⏎}}
        "#
    ));
}

#[test]
fn labels_in_bundles_of_messages() {
    let (prose, settings) = ("⏎a=Hyvää päivää⏎b=Kirjaudu ulos", "⏎a=1⏎b=main");
    check(&format!(
        "none    till_fi.properties        form.password=Salasana{prose}
         none    language/till.properties  form.password=Salasana{prose}
         finding till_fi.properties        form.password=Salasana{settings}
         finding till_fi.properties        form.password=tulip77{prose}
         finding till.properties           form.password=Salasana{prose}"
    ));
    let bundle = r#"{⏎"a": "Bom dia",⏎"b": "Até logo",⏎"password": "Senha-mestra"⏎}"#;
    check(&format!(
        "none language/pt-BR/admin/form.json {bundle}\nfinding conf/form.json {bundle}"
    ));
}

#[test]
fn keys_in_links() {
    let (key, id) = (base62(40), format!("{}{}", "AKIA", random("BCDFGHJKLM234567", 16)));
    let row = |host| format!(r#""1","site{host}.io/a","3","4"⏎"#);
    let (others, own) = (String::from_iter((0..120).map(row)), row(0).repeat(120));
    check(&format!(
        r#"
        info    a.html  <a href="https://chat.acme.io/join?room=1&token={key}">
        finding a.html  <a href="https://chat.acme.io/join?room=1&api_key={key}">
        finding a.html  <a href="/admin?room=1&token={key}">
        info    a.py    CHAT = "https://acme.io/chat.html?token={key}"
        finding a.py    get("https://acme.io/v1/orders?token={key}")
        info    a.html  <a href="https://shop.acme.io/p?n=1&amp;SubscriptionId={id}&amp;t=2">
        finding a.html  <script>configure("{id}")</script>
        finding a.py    get("https://shop.acme.io/p?n=1&SubscriptionId={id}&t=2")
        info    feed    {others}"1","http://acme.io/a?n=1&token={key}","3","4"
        finding feed    {own}"1","http://acme.io/a?n=1&token={key}","3","4"
        "#
    ));
}

#[test]
fn stand_ins_for_keys_that_others_issue() {
    check(&format!(
        r#"
        info    a.js  const key = process.env.SENDGRID_API_KEY || "sg_123";
        info    a.js  const shown = {{ mistralApiKey: "my-2nd-key" }};
        info    a.py  api_key = os.getenv("OPENAI_API_KEY", "sk-none-1")
        finding a.js  const key = process.env.SENDGRID_API_KEY || "{}";
        finding a.js  const key = process.env.ADMIN_API_KEY || "sg_123";
        finding a.js  const key = process.env.RESEND_WEBHOOK_SECRET || "sg_123";
        finding a.js  use(env.OPENAI_API_KEY, {{ jwtSecret: "my-2nd-key" }});
        "#,
        hex(32)
    ));
}

#[test]
fn constants_that_name_or_mark_something() {
    check(
        r#"
        info    a.go  const CookieSecretKey = "CookieSecret" ┃ b.go v := store.Get(names.CookieSecretKey)
        finding a.go  const CookieSecretKey = "CookieSecret" ┃ b.go v := sign(names.CookieSecretKey)
        finding a.go  const CookieSecretKey = "tulip77" ┃ b.go v := store.Get(names.CookieSecretKey)
        info    a.py  class Kind(Enum):⏎    JWT_SECRET = "jwt"
        finding a.py  class Kind(Enum):⏎    JWT_SECRET = "tulip77"
        finding a.py  class Config:⏎    JWT_SECRET = "jwt"
        info    a.js  const kSecSharedPassword = "shpw";
        finding a.js  const sharedPassword = "shpw";
        info    a.py  run("UPDATE people SET kind = 2 WHERE password = 'SAML'")
        finding a.py  run("UPDATE people SET password = 'SAML' WHERE kind = 2")
        finding a.py  run("SELECT 1 FROM people WHERE name = 'ann' AND password = 'SAML'")
        "#,
    );
}

#[test]
fn a_documentation_sites_search_key() {
    let search = format!("search = {{⏎  apiKey: '{}',⏎  indexName: 'till',⏎}}", hex(32));
    check(&format!(
        "info    site/.vitepress/config.ts  {search}
         finding server/search.ts           {search}"
    ));
}

#[test]
fn examples_in_an_apis_description() {
    let schema = "post:⏎  schema:⏎    properties:⏎      password:⏎        type: string⏎        ";
    check(&format!(
        "none    api/login.yml {schema}example: tulip77
         finding api/login.yml {schema}default: tulip77
         finding api/login.yml {schema}example: {}
         finding sites.yml     example:⏎  password: tulip77",
        base62(30)
    ));
}

#[test]
fn expressions_and_prose() {
    check(
        r#"
        none    chart/a.yaml  {{- $password := coalesce .Values.word }}
        finding chart/a.yaml  {{- $password := "tulip77" }}
        finding chart/a.yaml  run: {{ .Values.tool }} --password=tulip77
        none    a.js    warn(`Give a "password" or "ticket" first`);
        finding a.py    word = options["password"] or "ticket"
        none    a.java  basicInfo.add(element("dc:CreatedBy"));
        finding a.java  basicAuth.add(element("dc:CreatedBy"));
        finding a.java  basicInfo.add(element("ann:tulip77"));
        "#,
    );
}

#[test]
fn tables_of_names_and_icons() {
    let columns = "col.email=email⏎col.fullName=full_name⏎col.created=created";
    let account = "DB_USER=user⏎DB_DATABASE=database⏎DB_NAME=name";
    check(&format!(
        r#"
        none    a.properties  {columns}⏎col.password=password
        finding a.properties  {columns}⏎col.password=tulip77
        finding .env          {account}⏎DB_PASSWORD=password
        finding a.py  open(⏎  host=host,⏎  port=port,⏎  mode=mode,⏎  db_password="password",⏎)
        none    a.js  const iconMap = {{⏎  'mail.password': 'padlock',⏎}}
        finding a.js  const iconMap = {{⏎  'mail.password': 'tulip77',⏎}}
        finding a.js  const iconStore = {{⏎  'mail.password': 'padlock',⏎}}
        "#
    ));
}

#[test]
fn hashes_alphabets_and_counted_tokens() {
    let alphabet = String::from_iter(('a'..='z').chain('A'..='Z').chain('0'..='9'));
    let (digest, tail, slack) = (hex(39), base62(53), ["xox", "b"].concat());
    check(&format!(
        r#"
        none    rows.xml  <column name="password" value="{digest}"/>
        finding rows.xml  <column name="api_key" value="{digest}"/>
        none    a.json    {{"auth": "ann:$2y$10${tail}"}}
        none    a.java    String PASSWORD_BASE = "{alphabet}";
        finding a.java    String SECRET_KEY = "{alphabet}";
        none    a.py      # {slack}-1234-1234-{digest}
        finding a.py      # {slack}-8027-5519-{digest}
        "#
    ));
}

#[test]
fn keys_that_every_copy_of_an_open_program_holds() {
    let (key, open) = (base62(32), "┃ LICENSE Apache License");
    check(&format!(
        r#"
        info    a.go  const DesktopClientSecret = "{key}" {open}
        finding a.go  const DesktopClientSecret = "{key}" ┃ LICENSE All rights reserved
        finding a.go  const ClientSecret = "{key}" {open}
        info    sources/omdb.py  API_KEY = "{key}" {open}
        finding sources/omdb.py  API_KEY = "{key}"
        finding sources/omdb.py  PASSWORD = "{key}" {open}
        finding sources/omdb.py  BILLING_API_KEY = "{key}" {open}
        finding sources/bank.py  API_KEY = "{key}" {open}
        "#
    ));
}
