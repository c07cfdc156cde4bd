//! Every format in `providers.toml` finds a token of its issuer's shape, whole, under each of its
//! prefixes.

use lurcher_base::SourceFile;

use crate::{base62, find_in, hex, random};

/// What follows the prefix, once for each shape that is issued.
fn bodies(name: &str) -> Vec<String> {
    let upper = |length| random("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", length);
    let url_safe = |length: usize| format!("{}-_{}", base62(9), base62(length - 11));
    let base64 = |length: usize| format!("{}+/{}", base62(9), base62(length - 11));
    let body = match name.split_once(' ').unwrap().1 {
        "Azure storage or service bus key" => return vec![base64(86) + "==", base64(43) + "="],
        "GitLab token" => {
            return vec![url_safe(20), url_safe(34) + ".120kq7x3m", url_safe(34) + ".01.120kq7x3m"];
        }
        "Square token" => return vec![url_safe(22), url_safe(43)],
        "Stripe live key" => return vec![base62(24), base62(99)],
        "Anthropic API key" => {
            return ["api03", "admin01"].map(|kind| format!("{kind}-{}AA", url_safe(93))).into();
        }
        "AWS access key id" => upper(16),
        "Amazon Bedrock API key" => base64(109) + "=",
        "Alibaba Cloud access key id" => base62(20),
        "Google API key" => url_safe(35),
        "Google OAuth client secret" => url_safe(28),
        "Google OAuth access token" | "OpenAI API key" | "PyPI token" => url_safe(156),
        "DigitalOcean token" | "OpenRouter API key" | "Sentry token" => hex(64),
        "Heroku API key" => url_safe(60),
        "Fly.io token" | "1Password service account token" => base64(300),
        "Netlify token" | "GitHub token" | "npm token" => base62(36),
        "GitHub App installation token" => {
            format!("48213_{}.{}.{}", base62(36), url_safe(380), url_safe(86))
        }
        "GitHub fine-grained token" => format!("{}_{}", base62(22), base62(59)),
        "Atlassian API token" => format!("{}={}", url_safe(177), upper(8)),
        "RubyGems API key" => hex(48),
        "Docker Hub token" => url_safe(27),
        "JFrog API key" => base62(69),
        "SonarQube token" | "Pulumi token" => hex(40),
        "Slack token" => format!("4821-9930-{}", base62(24)),
        "Slack webhook" => format!("T{}/B{}/{}", upper(8), upper(10), base62(24)),
        "Discord webhook" => format!("{}/{}", random("123456789", 19), url_safe(68)),
        "SendGrid API key" => format!("{}.{}", url_safe(22), url_safe(43)),
        "Brevo API key" => format!("{}-{}", hex(64), base62(16)),
        "webhook signing secret" => base62(32),
        "Shopify token" | "Databricks token" => hex(32),
        "older OpenAI API key" => base62(48),
        "Groq API key" => base62(52),
        "Hugging Face token" => base62(34),
        "Replicate token" => base62(37),
        "Vault token" => url_safe(91),
        "Doppler token" | "Linear API key" | "Supabase secret" => base62(40),
        "age identity" => upper(58),
        "Tailscale key" => format!("auth-{}-{}", base62(12), base62(32)),
        "Grafana token" => format!("{}_{}", base62(32), hex(8)),
        "New Relic API key" => upper(27),
        "Notion token" => base62(46),
        "Postman API key" => format!("{}-{}", hex(24), hex(34)),
        "PlanetScale credential" => url_safe(43),
        _ => panic!("add the shape of {name} here"),
    };
    vec![body]
}

#[test]
fn every_format_finds_its_token_and_not_a_stub() {
    let spec: toml::Table = include_str!("../../providers.toml").parse().unwrap();
    let found = |token: &str| -> Vec<_> {
        let candidates = find_in(&SourceFile::new("notes.md", format!("{token} is it")));
        candidates.into_iter().map(|it| (it.message, it.location.end_column as usize - 1)).collect()
    };
    for provider in spec["provider"].as_array().unwrap() {
        let name = provider["name"].as_str().unwrap();
        for prefix in provider["prefixes"].as_array().unwrap() {
            for body in bodies(name) {
                let token = format!("{}{body}", prefix.as_str().unwrap());
                assert_eq!(
                    found(&token),
                    [(format!("This has the form of {name}."), token.len())],
                    "{token}"
                );
                assert_eq!(found(&token[..token.len() - body.len() + 8]), [], "{token}");
            }
        }
    }
}
