import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Certificate {
  cert: string;
  key: string;
  fingerprint: string;
}

/** A P-256 certificate, as bridges have. Without an issuer it signs itself, and can sign others. */
export function makeCertificate(name: string, issuer?: Certificate, altName?: string): Certificate {
  const cwd = mkdtempSync(join(tmpdir(), "agentbeacon-certificate-"));
  try {
    const args = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key -out cert".split(
      " ",
    );
    if (issuer) {
      writeFileSync(join(cwd, "issuer"), issuer.cert + issuer.key);
      args.push("-CA", "issuer", "-addext", "basicConstraints=CA:FALSE");
    }
    if (altName) args.push("-addext", `subjectAltName=${altName}`);
    execFileSync("openssl", [...args, "-subj", `/CN=${name}`], { cwd, stdio: "pipe" });
    const cert = readFileSync(join(cwd, "cert"), "utf8");
    const fingerprint = new X509Certificate(cert).fingerprint256.replaceAll(":", "").toLowerCase();
    return { cert, key: readFileSync(join(cwd, "key"), "utf8"), fingerprint };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
