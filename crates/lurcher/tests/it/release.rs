//! Packs a release as the workflow does, and installs it as the GitHub Action does.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

struct Release {
    files: Project,
    archive: String,
}

impl Release {
    fn pack() -> Self {
        // A stand-in, since compressing a debug build takes many seconds.
        let files = Project::new(&[("lurcher", &format!("#!/bin/sh\nexec '{PROGRAM}' \"$@\"\n"))]);
        std::fs::set_permissions(files.path("lurcher"), PermissionsExt::from_mode(0o755)).unwrap();
        files.write("LICENSE-THIRD-PARTY.txt", "The libraries' licences.");
        let target = format!("{}-unknown-linux-musl", std::env::consts::ARCH);
        let pack = [
            in_repository("packaging/archive"),
            "./lurcher".into(),
            target.clone().into(),
            ".".into(),
            "LICENSE-THIRD-PARTY.txt".into(),
        ];
        Ran::of(files.command("bash").args(pack)).expect(0);
        let archive = format!("lurcher-{target}.tar.gz");
        files.write(
            "SHA256SUMS",
            Ran::of(files.command("sha256sum").arg(&archive)).expect(0).stdout,
        );
        Self { files, archive }
    }

    fn download(&self) -> Ran {
        let address = format!("file://{}", self.files.path(".").display());
        Ran::of(
            self.files
                .command("bash")
                .arg(in_repository("integrations/download.sh"))
                .args([&address, "bin"]),
        )
    }
}

#[test]
fn an_archive_holds_the_program_with_its_manual_completions_and_licences() {
    let release = Release::pack();
    let listing = Ran::of(release.files.command("tar").args(["-tzf", &release.archive])).expect(0);
    listing
        .says("/man/lurcher-scan.1")
        .says("/completions/_lurcher")
        .says("/LICENSE-MIT")
        .says("/LICENSE-THIRD-PARTY.txt");
    release.download().expect(0);
    Ran::of(release.files.command("sh").args(["-c", "bin/lurcher --version"]))
        .expect(0)
        .says(env!("CARGO_PKG_VERSION"));
}

#[test]
fn an_archive_that_does_not_match_its_checksum_is_not_installed() {
    let release = Release::pack();
    release.files.write(&release.archive, "something else");
    release.download().expect(1).says("does not match");
    assert!(!release.files.path("bin").exists());
}
