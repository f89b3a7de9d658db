"""nginx with deploy/nginx.conf, on loopback, and a certificate made here. Only addresses and paths are replaced."""

import socket
import subprocess

from tests.support import ROOT, require_program
from tests.support.deployments import Command


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def start_proxy(deployment, port, site_port, more=""):
    """Gives the certificate. `more` is for all of its servers."""
    folder = deployment.folder
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem"
    request += " -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([require_program("openssl"), *request.split()], cwd=folder, check=True, capture_output=True)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    places = {
        "http://s3:8333": deployment.variables.get("DATAJOUST_S3_ENDPOINT_URL", f"http://127.0.0.1:{site_port}"),
        "http://web:8000": f"http://127.0.0.1:{site_port}",
        "listen 443": f"listen 127.0.0.1:{port}",
        "resolver 127.0.0.11 valid=5s;": "",
        "/tls/": f"{folder}/",
        "http {": "http {" + "".join(f"{kind}_temp_path {folder}/nginx-{kind};" for kind in kinds) + more,
    }
    text = (ROOT / "deploy/nginx.conf").read_text()
    for theirs, ours in places.items():
        text = text.replace(theirs, ours)
    (folder / "nginx.conf").write_text(text)
    here = f"daemon off; master_process off; pid {folder}/nginx.pid;"
    command = [require_program("nginx", "/usr/sbin/nginx"), "-e", "stderr", "-g", here, "-c", folder / "nginx.conf"]
    deployment.commands.append(Command(command, deployment.environment, folder / "proxy.log"))
    return folder / "certificate.pem"
