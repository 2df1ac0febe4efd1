//! A server as a cosigner, by C2SP's tlog-witness protocol.

use crate::server::Server;
use crate::support::Sandbox;

/// The ledger `run` with the key `log.key`, and a cosigner for it.
struct Scene {
    sandbox: Sandbox,
    key: String,
    cosigner_key: String,
}

impl Scene {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.run("init run --origin log").exits(0);
        sandbox.run("init other").exits(0);
        Self { key: sandbox.keygen("log", ""), cosigner_key: sandbox.keygen("second", "--cosigner"), sandbox }
    }

    fn serve(&self) -> Server {
        self.sandbox
            .serve(&format!("other --cosigner-key second.key --cosign-for log {} --cosigner-state seen", self.key))
    }

    fn signing(&self, server: &Server) -> String {
        format!("--signing-key log.key --cosign-at {} {}", server.url, self.cosigner_key)
    }

    fn grow(&self, ledger: &str, body: u32) {
        self.sandbox.feed(&format!("append {ledger} --stream s"), body.to_string()).exits(0);
    }
}

#[test]
fn an_anchor_is_cosigned_when_the_plan_is_committed_and_the_verdict_has_the_time() {
    let scene = Scene::new();
    let (sandbox, server) = (&scene.sandbox, scene.serve());
    let signing = scene.signing(&server);
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let before = now();
    sandbox.feed(&format!("claim commit run e --assignments - --format list {signing}"), "a").exits(0);
    let after = now();
    sandbox.run("claim record run e a passed").exits(0);
    sandbox.run(&format!("claim export run e --close --output bundle {signing}")).exits(0);
    let verify = format!("claim verify bundle --key {} --cosigner {}", scene.key, scene.cosigner_key);
    let verdict = sandbox.json(&verify, 0);
    assert!((before..=after).contains(&verdict["anchor_cosigned"][0]["time"].as_u64().unwrap()), "{verdict}");
    sandbox.run(&verify).says("second");
}

#[test]
fn a_fork_and_a_rollback_are_refused_after_a_restart() {
    let scene = Scene::new();
    let sandbox = &scene.sandbox;
    sandbox.copy("run", "fork");
    sandbox.copy("run", "old");
    scene.grow("run", 1);
    let first = scene.serve();
    sandbox.run(&format!("checkpoint run {}", scene.signing(&first))).exits(0);
    drop(first);

    let server = scene.serve();
    let signing = scene.signing(&server);
    assert_eq!(sandbox.json(&format!("checkpoint old {signing}"), 1)["error"]["code"], "rolled_back");
    for body in [2, 3] {
        scene.grow("fork", body);
        assert_eq!(sandbox.json(&format!("checkpoint fork {signing}"), 1)["error"]["code"], "forked");
    }
    scene.grow("run", 4);
    sandbox.save(&format!("checkpoint run {signing}"), "note");
    sandbox
        .run(&format!("verify run --checkpoint note --key {} --cosigner {}", scene.key, scene.cosigner_key))
        .exits(0);
    let stranger = sandbox.keygen("stranger", "--cosigner");
    sandbox.run(&format!("checkpoint run --signing-key log.key --cosign-at {} {stranger}", server.url)).exits(1);
}

#[test]
fn each_refusal_has_the_protocols_status() {
    let scene = Scene::new();
    let (sandbox, server) = (&scene.sandbox, scene.serve());
    let request = |ledger: &str, key: &str, flags: &str| {
        sandbox.save(&format!("checkpoint {ledger} --signing-key {key}.key"), "note");
        sandbox.run(&format!("prove-consistency {ledger} --checkpoint note {flags}")).exits(0).text()
    };
    let add = |request: &str| server.send("POST /add-checkpoint", &[], request);
    sandbox.keygen("wrong", "");
    assert_eq!(add(&request("other", "log", "")).status, 404);
    assert_eq!(add(&request("run", "wrong", "")).status, 403);
    let first = request("run", "log", "");
    assert_eq!(add(&first.replace("old 0", "old 2")).status, 400);
    assert_eq!(add("old").status, 400);
    let signature = add(&first).text(200);
    assert!(signature.starts_with("— second ") && signature.lines().count() == 1, "{signature}");

    sandbox.write("previous", sandbox.read("note"));
    scene.grow("run", 1);
    let conflict = add(&request("run", "log", ""));
    assert_eq!(conflict.headers["content-type"], "text/x.tlog.size");
    assert_eq!(conflict.text(409), "1\n");
    let second = request("run", "log", "--previous previous");
    let hash = second.lines().nth(1).unwrap();
    assert_eq!(add(&second.replacen(hash, &format!("{}=", "A".repeat(43)), 1)).status, 422);
    add(&second).text(200);
}
