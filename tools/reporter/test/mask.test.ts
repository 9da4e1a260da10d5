import { expect, test } from "vitest";
import { runsCommand } from "../src/courier/command-start.ts";
import { mask } from "../src/privacy/mask.ts";
import { maskedCommand, shorten } from "../src/privacy/outgoing.ts";

// Made up, and put together here so that no scanner takes them for real ones.
const BODY = "a1B2c3D4e5F6g7H8i9J0";

test.each([
  ["export OPENAI_API_KEY=hunter2 && run", "export OPENAI_API_KEY=[masked] && run"],
  ["DB_PASSWORD='two words' make", "DB_PASSWORD=[masked] make"],
  ['{"client_secret": "hunter2"}', '{"client_secret": [masked]}'],
  ["password: hunter", "password: [masked]"],
  ["deploy --token hunter2 --prod", "deploy --token [masked] --prod"],
  ["curl -H 'Authorization: Bearer abc' x", "curl -H 'Authorization: Bearer [masked]' x"],
  ["curl -H 'X-Api-Key: hunter2' x", "curl -H 'X-Api-Key: [masked]' x"],
  ["curl -u me:hunter2 x", "curl -u me:[masked] x"],
  ["psql postgres://me:p@ss@db/shop", "psql postgres://me:[masked]@db/shop"],
  ["mysql -uroot -phunter2 shop", "mysql -uroot -p[masked] shop"],
  ["get /x?access_token=hunter2&page=2", "get /x?access_token=[masked]&page=2"],
  ...["sk-ant-", "sk_live_", "ghp_", "glpat-", "xoxb-", "whsec_", "abt_", "tk_"].map((kind) => [
    `use ${kind}${BODY}.`,
    "use [masked].",
  ]),
  [`id AKIA${"ABCD2345".repeat(2)}`, "id [masked]"],
  [`jwt eyJ${BODY}.${BODY}.${BODY}`, "jwt [masked]"],
  [`key -----BEGIN RSA PRIVATE ${"KEY"}-----\nabc\ndef`, "key [masked]"],
  [`bare ${BODY}${BODY}`, "bare [masked]"],
  ["POST /api/v1/waits/79a7a29a-dd5a-4cbf/resolve", "POST /api/v1/waits/[masked]/resolve"],
])("the secret in %j is masked", (text, masked) => {
  expect(mask(text)).toBe(masked);
});

test.each([
  "The token: it expired, so I asked for a new password.",
  "git checkout 9fceb02d0ae598e95dc970b74767f19372d61af8",
  "Edit: /home/dev/shop/src/components/CheckoutForm2/PaymentMethodSelector.tsx",
  "session e5c5b911-4cbd-4d7d-b573-4e959c625b3d at https://example.com:8443/a@b",
  "mkdir -p build && pip install sk-learn",
])("%j is left as it is", (text) => {
  expect(mask(text)).toBe(text);
});

/** The secret, and whatever else goes with it, stands between « and ». */
const COMMANDS = [
  "redis-cli -h cache -a «hunter2» ping",
  "docker exec cache /usr/bin/redis-cli -a «'two words'» ping",
  "redis-cli AUTH «hunter2»",
  "redis-cli config set requirepass «hunter2»",
  "mongosh -u me -p «hunter2» shop",
  "mysql -uroot -p«'two words'» shop",
  "sqlcmd -S db -U sa \\\n  -P «hunter2»",
  "mosquitto_pub -p 1883 -P «hunter2» -t a",
  "ldapsearch -x -w «hunter2» -b dc=shop",
  "sshpass -p «hunter2» ssh -p 22 db",
  "unzip -P «hunter2» a.zip && 7z x -p«hunter2» b.7z",
  "az login -u me -p «hunter2» && mkdir -p out",
  "smbclient //nas/a -U 'me%«hunter2»'",
  "http -a me:«hunter2» :8080",
  "sqlplus me/«hunter2@db»",
  "keytool -list -storepass «hunter2»",
  "openssl pkcs12 -export -passout pass:«hunter2»",
  "REDISCLI_AUTH=«hunter2» redis-cli ping",
  `ssh db "bash -c 'redis-cli -a «hunter2» ping'"`,
  'sh -c "redis-cli -a «\\"two words\\"» ping"',
  "echo «hunter2» | docker login -u me --password-stdin",
  "echo -n «'a|b;c'» | base64 -d | sudo -u app -kS make",
  "printf '%s\\n' «hunter2» | gh auth login --with-token",
  "echo «me:hunter2» | sudo chpasswd",
  "cd shop && echo «hunter2» |\n  npx wrangler secret put DB",
  "echo «hunter2» | gcloud secrets versions add db --data-file=-",
  "echo «hunter2» | gpg --batch --passphrase-fd 0 -d a.gpg",
  "(echo «hunter2»; echo «hunter2») | smbpasswd -s -a me",
  'echo «hunter2» | ssh db "sudo -S reboot"',
  "curl -su me:«hunter2» localhost",
  "poetry config http-basic.shop me «hunter2»",
  "sudo -S make <<< «hunter2»",
  "chpasswd <<'END'\n«me:hunter2»\nEND\nls",
  "cat > run.sh <<END\nredis-cli -a «hunter2»\nEND",
  "gh secret set DB -b «hunter2» --repo me/shop",
  "aws configure set aws_secret_access_key «hunter2» --profile shop",
  "npm config set //registry.example/:_authToken «hunter2»",
  "git config --global github.token «hunter2»",
  "setx API_KEY «hunter2»",
  "vault kv put secret/shop db=«hunter2» mail=«'two words'»",
  "kubectl -n shop create secret generic db --from-literal=url=«hunter2» --from-literal 'b=«c d»'",
  "az keyvault secret set --name db --value «hunter2»",
  "aws ssm put-parameter --name db --value «hunter2»",
  "dotnet user-secrets set Db «hunter2»",
  "fly secrets set DB=«hunter2»",
  "htpasswd -cbB users me «hunter2» 2>&1",
  "rabbitmqctl add_user me «hunter2»",
  `psql -c "ALTER USER me WITH PASSWORD '«hunter2»'"`,
  `psql -c "create role me login password '«two words»';"`,
  `mysql -e "CREATE USER me IDENTIFIED BY '«hunter2»'"`,
];

test.each(COMMANDS)(
  "the secret in %j is masked, in a dialog and in prose, and its process is still known",
  (marked) => {
    const command = marked.replace(/[«»]/g, "");
    const masked = marked.replace(/«[^»]*»/g, "[masked]");
    expect(mask(`Bash: ${command}`)).toBe(`Bash: ${masked}`);
    expect(mask(`I've run \`${command}\`, and it's fine.`)).toBe(`I've run \`${masked}\`, and it's fine.`);
    expect(mask(masked)).toBe(masked);
    expect(runsCommand(["bash", "-c", command], maskedCommand(command))).toBe(true);
  },
);

test.each([
  "ls -a src && ssh -p 22 db && mkdir -p out",
  "echo hi | wc -c",
  "echo hi | grep -c login",
  "echo 127.0.0.1 db | sudo tee -a /etc/hosts",
  "echo hi | sudo sort -S 1G",
  "cat /etc/passwd | grep me",
  "redis-cli -p 6379 ping; ls -a src",
  "mysql -u root -p shop",
  "psql -p 5432 -U me shop",
  "docker run --name mongo -p 27017:27017 mongo",
  "docker exec mongo mkdir -p /data",
  "grep -rn login -p src",
  "docker login && mkdir -p out",
  "sshpass -f file ssh -p 22 db",
  'echo "$TOKEN" | docker login --password-stdin',
  "gh secret set DB < db.txt",
  "gh secret list --repo me/shop",
  "kubectl create secret generic db --from-file=db.txt -n shop",
  "aws configure set region eu-west-1",
  "git config user.name Ada",
  "git add src/api_key src/main.ts",
  "htpasswd -c users me",
  "I set the password again, and you can add the token later.",
  "Set GITHUB_TOKEN in your shell, then add a secret to the vault.",
  "Please set API_KEY yourself",
  "The tests pass: 12 of 12.",
])("the harmless %j stays readable", (command) => {
  expect(mask(`Bash: ${command}`)).toBe(`Bash: ${command}`);
});

// Work that grew with the square of the length would take minutes here.
test.each([
  "redis-cli -a ",
  "echo a | ",
  "' \"",
  '\\" ',
  "$( ",
  "a<<b\n",
  "set a_key ",
  "secret set ",
  "a",
  "/bin/",
  "-key",
])("a very long run of %j is masked without stalling", (piece) => {
  expect(mask(piece.repeat(400_000 / piece.length))).not.toBe("");
});

test("a secret that the cut would split is masked first", () => {
  expect(shorten(`${"a ".repeat(95)}ghp_${BODY} and more`, 200)).not.toContain("ghp_");
});

test("a masked or overlong command is still known by its process, and by no other", () => {
  const long = `cat > notes <<END\n${"words ".repeat(5000)}\nEND`;
  for (const command of ["curl -u me:hunter2 --fail x", long]) {
    expect(runsCommand(["bash", "-c", command], maskedCommand(command))).toBe(true);
  }
  expect(runsCommand(["bash", "-c", "curl -u me:hunter2 --fail y"], maskedCommand("curl -u me:x --fail x"))).toBe(
    false,
  );
  expect(runsCommand(["bash", "-c", "ls"], "[masked]")).toBe(false);
});
