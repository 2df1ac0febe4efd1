"""The server, as other people's HTTP tools see it."""

import json
import os
import subprocess
import urllib.request

import pytest
import tour
from prometheus_client.openmetrics.parser import text_string_to_metric_families
from proxy import proxy_to

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_server_error_and_no_answer_outside_its_schema(sealbook):
    # A ledger with something of every domain in it.
    (sealbook.directory / "documents").mkdir()
    tour.domains(tour.runner(sealbook, []), sealbook.directory, sealbook.key)
    token = sealbook("token tokens --authority local --role admin").strip()
    url = sealbook.serve("domains --tokens tokens").url
    known = {"experiment": "eval", "episode": "crossing", "run": "tune", "old": "eval", "new": "other"}
    settings = "".join(f'[dictionaries.{name}]\nvalues = ["{value}"]\n' for name, value in known.items())
    settings += "[parameters]\n"
    settings += "".join(f'"body.{name}" = {{ dictionary = "{name}", probability = 0.7 }}\n' for name in known)
    (sealbook.directory / "schemathesis.toml").write_text(settings)
    command = ["schemathesis", "run", f"{url}/openapi.json", "--header", f"Authorization: Bearer {token}"]
    command += [
        "--checks",
        CHECKS,
        "--phases",
        "examples,fuzzing",
        "--max-examples",
        os.environ.get("EXAMPLES_A_ROUTE", "10"),
        "--seed",
        "1",
    ]
    command += ["--request-timeout", "60", "--generation-database", "none", "--suppress-health-check", "all"]
    subprocess.run(command, cwd=sealbook.directory, check=True)
    assert sealbook.json("verify domains")["status"] == "ok"


def test_prometheus_reads_the_metrics(sealbook):
    url = sealbook.serve("run").url
    sealbook(f"append {url} --stream s", stdin="1")
    text = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/metrics").read().decode()
    samples = {family.name: family.samples for family in text_string_to_metric_families(text)}
    assert samples["sealbook_transactions"][0].value == sealbook.json("status run")["transactions"]
    assert {"route": "/v1/transactions", "status": "200"} in [sample.labels for sample in samples["sealbook_requests"]]


def test_tls_is_spoken_and_an_unknown_certificate_is_refused(sealbook, monkeypatch):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem"
    make += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE -out cert.pem"
    subprocess.run(make.split(), cwd=sealbook.directory, check=True)
    assert "key.pem" in sealbook.run("serve run --tls-cert key.pem --tls-key key.pem", 2).stderr
    url = sealbook.serve("run --tls-cert cert.pem --tls-key key.pem").url
    assert "certificate" in sealbook.run(f"status {url}", 4).stderr

    health = ["curl", "-fsS", "--noproxy", "*", "--cacert", "cert.pem", f"{url}/healthz"]
    assert subprocess.check_output(health, cwd=sealbook.directory) == b"ok\n"
    monkeypatch.setenv("SSL_CERT_FILE", str(sealbook.directory / "cert.pem"))
    sealbook(f"append {url} --stream s", stdin="1")
    assert url.startswith("https://") and sealbook.json(f"verify {url}") == sealbook.json("verify run")


@pytest.mark.parametrize("after", ["a proxy's error", "a new key", "a revoked authority", "a revoked token", "silence"])
def test_a_commit_that_was_stored_is_never_reported_as_failed(sealbook, monkeypatch, after):
    monkeypatch.setenv("SEALBOOK_TOKEN", sealbook("token tokens --authority ci --role write").strip())
    meanwhile = {
        "a new key": [f"authority grant run ci --key {sealbook.key}"],
        "a revoked authority": [f"authority grant run ci --key {sealbook.key}", "authority revoke run ci"],
        "a revoked token": ["token tokens --authority ci --revoke"],
    }.get(after, [])

    def lose_the_reply(request, forward):
        reply = forward()
        if request.command == "GET" or b'"seq"' not in reply[2]:
            return reply
        while meanwhile:
            sealbook(meanwhile.pop(0))
        return (520, [], b"oops") if after == "a proxy's error" else None

    with proxy_to(sealbook.serve("run --tokens tokens").port) as proxy:
        proxy.meddle = lose_the_reply
        told = json.loads(sealbook(f"append {proxy.url} --stream s --wait 1 --json", 4, "1"))
    assert told["code"] == "outcome_unknown"
    assert len(sealbook("events run").splitlines()) == 1
