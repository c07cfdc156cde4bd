//! The options that choose, reach and limit a model, and the review that they ask for.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use etcetera::BaseStrategy;
use indicatif::{HumanCount, ProgressBar, ProgressFinish};
use lurcher_base::Stage;
use lurcher_llm::{Budget, Caps, Client, ModelName, Options, Settings};
use lurcher_review::{ANALYSIS_SHARE, Reviewer};
use lurcher_scan::Agents;
use serde::{Deserialize, Serialize};

const HEADING: &str = "Review by a model";

#[derive(clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = HEADING)]
pub struct ModelArgs {
    /// Have a model review the code. The providers are openai (and compatible servers), anthropic,
    /// gemini, ollama, azure, bedrock and vertex
    #[arg(long, value_name = "PROVIDER:NAME")]
    pub model: Option<ModelName>,
    /// Give one role to another model: threat-model, discovery, analysis or hunt
    #[arg(long, value_name = "ROLE=PROVIDER:NAME", requires = "model", value_parser = parse_role)]
    role_model: Vec<(Stage, ModelName)>,
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    limits: LimitArgs,
    /// Have Hunt read all the code, and not only what entry points reach, and have leads of low
    /// severity judged too
    #[arg(long, requires = "model")]
    #[serde(default)]
    thorough: bool,
    /// Ask the model again, even where an earlier answer still stands
    #[arg(long, requires = "model")]
    no_cache: bool,
    /// Delete transcripts that are older than this, unless a newer review rests on them
    #[arg(long, value_name = "DAYS", env = "LURCHER_KEEP_DAYS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    pub keep_days: u32,
}

#[derive(clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = HEADING)]
pub struct ConnectionArgs {
    /// The model's server. Its key, if it needs one, is read from LURCHER_API_KEY
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
    /// The model's context size [default: 128000 at a provider's own service, else 32768]
    #[arg(long, value_name = "N", requires = "model")]
    context_tokens: Option<u64>,
    /// Your settings for models [default: lurcher/models.toml in your configuration folder]
    #[arg(long, value_name = "FILE", env = "LURCHER_MODEL_SETTINGS")]
    model_settings: Option<PathBuf>,
}

#[derive(clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = HEADING)]
pub struct LimitArgs {
    /// The most tokens, sent and received, that a review may use
    #[arg(long, value_name = "N", default_value_t = 5_000_000, requires = "model")]
    max_tokens: u64,
    /// The most US dollars that it may cost, by the prices in your model settings
    #[arg(long, value_name = "USD", requires = "model", value_parser = parse_dollars)]
    max_cost: Option<f64>,
    /// The most tokens for one agent: a batch of leads or claims, or a part of a surface
    #[arg(long, value_name = "N", default_value_t = 300_000, requires = "model")]
    max_unit_tokens: u64,
}

fn parse_role(text: &str) -> Result<(Stage, ModelName)> {
    let (role, model) = text.split_once('=').unwrap_or_default();
    let stage = Stage::ALL.into_iter().find(|stage| stage.name() == role);
    let roles = Stage::ALL.map(Stage::name).join(", ");
    Ok((
        stage.ok_or_else(|| anyhow!("write ROLE=PROVIDER:NAME; the roles are {roles}"))?,
        model.parse()?,
    ))
}

fn parse_dollars(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|dollars: &f64| dollars.is_finite() && *dollars >= 0.0)
        .context("write an amount, as in 2.50")
}

/// Where state is kept.
pub fn home() -> Result<PathBuf> {
    match std::env::var_os("LURCHER_HOME").filter(|home| !home.is_empty()) {
        Some(home) => Ok(home.into()),
        None => Ok(etcetera::choose_base_strategy()
            .context("set LURCHER_HOME")?
            .data_dir()
            .join("lurcher")),
    }
}

impl ConnectionArgs {
    /// The command line's address and context are for the provider of `first`, the model that it
    /// names first.
    pub fn client(&self, name: &ModelName, first: &ModelName) -> Result<Client> {
        let mut options = Options::default();
        if name.provider == first.provider {
            (options.base_url, options.context_tokens) =
                (self.base_url.clone(), self.context_tokens);
        }
        Ok(Client::new(
            self.settings()?.model(name, &options, &|variable| std::env::var(variable).ok())?,
        )?)
    }

    fn settings(&self) -> Result<Settings> {
        let usual = || {
            Some(etcetera::choose_base_strategy().ok()?.config_dir().join("lurcher/models.toml"))
        };
        let Some(path) =
            self.model_settings.clone().or_else(|| usual().filter(|path| path.exists()))
        else {
            return Ok(Settings::default());
        };
        Ok(Settings::parse(&path.display().to_string(), &lurcher_workspace::read_text(&path)?)?)
    }
}

impl LimitArgs {
    pub fn reviewer(&self, clients: Vec<Client>) -> Result<Reviewer> {
        for model in clients.iter().map(Client::model) {
            ensure!(
                self.max_cost.is_none() || model.price.is_some(),
                "--max-cost needs the price of {0}, which is not known\nhelp: use --max-tokens, or put \
                 `price = {{ input = USD, output = USD }}`, for a million tokens, under [\"{0}\"] in your model settings",
                model.name
            );
        }
        let budget = Budget::new(Caps { tokens: self.max_tokens, cost: self.max_cost });
        Ok(Reviewer {
            clients,
            roles: BTreeMap::new(),
            budget,
            unit_tokens: self.max_unit_tokens,
            use_cache: true,
            is_thorough: false,
        })
    }
}

impl ModelArgs {
    /// Nothing, unless a model is named.
    pub fn agents(&self, will_send: bool) -> Result<Option<Agents>> {
        let Some(reviewer) = self.reviewer(will_send)? else { return Ok(None) };
        let home = Some(home()?).filter(|home| will_send || home.exists());
        let agents = Agents::new(reviewer, home.as_deref())?;
        if will_send {
            agents.prune(self.keep_days)?;
        }
        Ok(Some(agents))
    }

    /// Nothing, unless a model is named. It checks all that it can, so that a mistake shows before
    /// the scan.
    pub fn reviewer(&self, will_send: bool) -> Result<Option<Reviewer>> {
        let Some(first) = &self.model else { return Ok(None) };
        let mut names = vec![first];
        let mut roles = BTreeMap::new();
        for (stage, name) in &self.role_model {
            if !names.contains(&name) {
                names.push(name);
            }
            roles
                .extend(names.iter().position(|known| *known == name).map(|index| (*stage, index)));
        }
        let clients = names
            .into_iter()
            .map(|name| self.connection.client(name, first))
            .collect::<Result<Vec<_>>>()?;
        if will_send {
            clients.iter().try_for_each(|client| client.model().require_key())?;
        }
        Ok(Some(Reviewer {
            roles,
            use_cache: !self.no_cache,
            is_thorough: self.thorough,
            ..self.limits.reviewer(clients)?
        }))
    }
}

pub fn name_receivers(reviewer: &Reviewer) {
    for model in reviewer.clients.iter().map(Client::model) {
        let _ = writeln!(
            io::stderr(),
            "{} at {} will receive code, less comments and secrets.",
            model.name,
            model.host()
        );
    }
}

/// Says who is about to receive code and under what caps. Progress shows until the bar is cleared.
pub fn announce(agents: &mut Agents) -> ProgressBar {
    name_receivers(&agents.reviewer);
    let _ = writeln!(io::stderr(), "{}", caps(&agents.reviewer));
    let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
        let bar = bar.clone();
        agents.show_progress(move |it| {
            bar.set_message(format!(
                "Reviewing: {} of {} units, {} tokens",
                it.finished,
                it.units,
                HumanCount(it.tokens)
            ));
        });
    }
    bar
}

pub fn caps(reviewer: &Reviewer) -> String {
    let Caps { tokens, cost } = reviewer.budget.caps();
    let cost = cost.map(|dollars| format!(" and ${dollars}")).unwrap_or_default();
    let (unit, share) = (HumanCount(reviewer.unit_tokens), ANALYSIS_SHARE * 100.0);
    format!(
        "Caps: {} tokens{cost} in all, {share:.0}% of it kept for judging; {unit} tokens a unit.",
        HumanCount(tokens)
    )
}
