import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { findProgram, freePort, type Programs } from "./programs";

/** The two sites, by their names and the addresses on loopback that serve them. */
export interface Upstreams {
  lockstep: { name: string; replicas: [string, string] };
  docs: { name: string; address: string };
}

function makeCertificate(folder: string, names: string[]): void {
  const args = [
    ...["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1", "-subj", `/CN=${names[0]}`],
    ...["-addext", `subjectAltName=${names.map((name) => `DNS:${name}`).join()}`],
    ...["-keyout", "key.pem", "-out", "certificate.pem"],
  ];
  execFileSync(findProgram("openssl"), args, { cwd: folder, stdio: "pipe" });
}

function recipe(folder: string, port: number, { name, replicas }: Upstreams["lockstep"]): string {
  const manual = readFileSync(join(import.meta.dirname, "../../docs/operating.md"), "utf8");
  const text = (/```nginx\n(.*?)```/s.exec(manual)?.[1] ?? "")
    .replaceAll("10.0.0.11:8080", replicas[0])
    .replaceAll("10.0.0.12:8080", replicas[1])
    .replaceAll("lockstep.example.com", name)
    .replaceAll("listen 443", `listen 127.0.0.1:${port}`)
    .replaceAll("/etc/ssl/lockstep", folder);
  expect(text).toContain("proxy_pass");
  for (const [, address] of text.matchAll(/^\s*(?:server|listen) ([^{\s]+)/gm)) {
    expect(address, "every address in the docs is replaced").toMatch(/^127\.0\.0\.1:/);
  }
  return text;
}

/** Starts nginx as docs/operating.md configures it, with https for the docs site too, and gives its port. */
export async function startNginx(programs: Programs, { lockstep, docs }: Upstreams): Promise<number> {
  const { folder } = programs;
  const port = await freePort();
  makeCertificate(folder, [lockstep.name, docs.name]);
  const tempPaths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${folder};`);
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off;
      ${tempPaths.join("\n")}
      ${recipe(folder, port, lockstep)}
      server {
        listen 127.0.0.1:${port} ssl;
        server_name ${docs.name};
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        location / { proxy_pass http://${docs.address}; }
      }
    }`,
  );
  programs.start("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"]);
  await programs.awaitPort(port);
  return port;
}
