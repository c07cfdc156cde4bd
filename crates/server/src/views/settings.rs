//! What an administrator has set up for the fleet. No secret's value is in it.

use lurcher_fleet::{Credential, Secret, SecretProblem};
use schemars::JsonSchema;
use serde::Serialize;

use crate::App;
use crate::error::Result;

#[derive(Serialize, JsonSchema)]
pub struct SettingsView {
    /// Where repositories and the notification webhook may be.
    pub allowed_hosts: Vec<String>,
    pub credentials: Vec<Credential>,
    /// Those that have a value.
    pub secrets: Vec<Secret>,
    /// Those of them that do not work.
    pub problems: Vec<SecretProblem>,
}

impl App {
    pub(crate) async fn fleet_settings(&self) -> Result<SettingsView> {
        let (credentials, secrets) = (self.fleet.credentials().await?, self.fleet.secrets().await?);
        Ok(SettingsView {
            allowed_hosts: self.fleet.allowed_hosts(),
            credentials,
            secrets,
            problems: self.fleet.secret_problems().await?,
        })
    }
}
