//! Opens the database, and brings its tables up to date.

use std::fs::File;
use std::path::{Path, PathBuf};

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AnyPool, ConnectOptions};

static MIGRATIONS: Migrator = sqlx::migrate!();

const FILE_NAME: &str = "lurcher.db";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot keep state in {}: {cause}; set LURCHER_HOME to a folder that you can write", path.display())]
    Unusable { path: PathBuf, cause: String },
    #[error("{} was written by a newer lurcher and is left untouched; upgrade, or set another LURCHER_HOME", .0.display())]
    Newer(PathBuf),
    #[error("the database failed: {0}")]
    Query(#[from] sqlx::Error),
}

#[derive(Clone)]
pub struct Store {
    pub(crate) pool: AnyPool,
}

impl Store {
    /// Creates the folder and the database if need be. Any number of processes may share them.
    pub async fn open(home: &Path) -> Result<Self, StoreError> {
        let path = std::path::absolute(home).unwrap_or_else(|_| home.into()).join(FILE_NAME);
        let unusable =
            |cause: &dyn std::fmt::Display| StoreError::Unusable { path: path.clone(), cause: cause.to_string() };
        // sqlx has no migration lock for SQLite, and two first scans would both create the tables.
        let _lock = create_privately(home, &path).map_err(|error| unusable(&error))?;
        let url = SqliteConnectOptions::new().filename(&path).to_url_lossy();
        let pool = connect(url.as_str()).await.map_err(|error| unusable(&error))?;
        match MIGRATIONS.run(&pool).await {
            Err(MigrateError::VersionMissing(_)) => return Err(StoreError::Newer(path)),
            other => other.map_err(|error| unusable(&error))?,
        }
        // With a write-ahead log, readers do not block the writer and a killed process loses nothing it committed.
        let fast = sqlx::raw_sql("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
        fast.execute(&pool).await.map_err(|error| unusable(&error))?;
        Ok(Self { pool })
    }

    /// Nothing, if no scan has used this home yet.
    pub async fn open_existing(home: &Path) -> Result<Option<Self>, StoreError> {
        if home.join(FILE_NAME).exists() { Self::open(home).await.map(Some) } else { Ok(None) }
    }

    pub async fn in_memory() -> Result<Self, StoreError> {
        let pool = connect("sqlite::memory:").await?;
        MIGRATIONS.run(&pool).await.map_err(sqlx::Error::from)?;
        Ok(Self { pool })
    }

    /// Folds the write-ahead log into the database, so that the one file is whole.
    pub async fn close(&self) {
        self.pool.close().await;
    }
}

/// One connection, kept for good: SQLite has one writer at a time, and its settings belong to the connection.
async fn connect(url: &str) -> Result<AnyPool, sqlx::Error> {
    sqlx::any::install_default_drivers();
    let pool = AnyPoolOptions::new().max_connections(1).idle_timeout(None).max_lifetime(None);
    let pool = pool.acquire_timeout(std::time::Duration::from_secs(600));
    let pool = pool.connect_with(url.parse::<AnyConnectOptions>()?).await?;
    sqlx::raw_sql("PRAGMA busy_timeout = 60000").execute(&pool).await?;
    Ok(pool)
}

/// Transcripts hold source code, so only their owner may read them. Returns the held lock.
fn create_privately(home: &Path, database: &Path) -> std::io::Result<File> {
    std::fs::create_dir_all(home)?;
    let mut options = File::options();
    options.append(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let lock = options.clone().create(true).open(database.with_extension("lock"))?;
    lock.lock()?;
    // Closing a handle on a database that this process has open would drop SQLite's own locks.
    if !database.exists() {
        options.create_new(true).open(database)?;
    }
    Ok(lock)
}
