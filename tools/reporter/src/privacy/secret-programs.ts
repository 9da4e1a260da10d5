/** Where a program takes a secret, when no name on the command line gives it away. */
export interface SecretUse {
  /** Any of these words begins it. It may stand anywhere in a command, as after `sudo` or `docker exec db`. */
  programs: string;
  /** One of these words or flags must follow. A short flag may be in a cluster. */
  when?: string;
  /** Flags whose value is the secret. */
  flags?: string;
  /** `joined`: the value touches its flag, and the flag alone prompts. `leading`: later flags are another program's. */
  style?: "joined" | "leading";
  /** The flag's value is a user's name, this sign, and the secret. */
  after?: string;
  /** The secret is the last argument, once there are this many. With `when`, they count from that word on. */
  last?: number;
  /** It reads a secret from its input. */
  input?: true;
}

export const SECRET_USES: readonly SecretUse[] = [
  { programs: "redis-cli valkey-cli keydb-cli redis-benchmark", flags: "-a" },
  { programs: "redis-cli valkey-cli keydb-cli", when: "AUTH auth", last: 1 },
  {
    programs:
      "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlsh mysqlbinlog mysqlslap mariadb " +
      "mariadb-dump mariadb-admin 7z 7za 7zz 7zr rar unrar",
    flags: "-p",
    style: "joined",
  },
  { programs: "mysqladmin mariadb-admin", when: "password", last: 1 },
  {
    programs:
      "mongo mongosh mongodump mongorestore mongoimport mongoexport mongostat mongotop cqlsh cypher-shell influx " +
      "couchbase-cli cbq rabbitmqadmin useradd usermod ncftp ncftpput ncftpget rdesktop steghide wsk",
    flags: "-p",
  },
  { programs: "sshpass", flags: "-p", style: "leading" },
  {
    programs: "sqlcmd bcp osql isql tsql mssql-cli mosquitto_pub mosquitto_sub mosquitto_rr mosquitto_ctrl",
    flags: "-P",
  },
  { programs: "zip unzip zipcloak ipmitool mqttx", flags: "-P" },
  { programs: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldapmodrdn ldapcompare", flags: "-w" },
  { programs: "ldappasswd", flags: "-w -s -a" },
  { programs: "slappasswd", flags: "-s" },
  { programs: "ssh-keygen", flags: "-N -P" },
  { programs: "snmpget snmpwalk snmpset snmpbulkwalk snmpgetnext", flags: "-c -A -X" },
  { programs: "openssl", when: "enc aes-256-cbc aes-128-cbc des3", flags: "-k -K" },
  { programs: "openssl", when: "dgst", flags: "-hmac" },
  { programs: "openssl", when: "passwd", last: 1, input: true },
  { programs: "security", when: "add-generic-password add-internet-password", flags: "-w -p" },
  { programs: "security", when: "unlock-keychain create-keychain", flags: "-p" },
  { programs: "security", when: "import", flags: "-P" },
  { programs: "security", when: "set-key-partition-list", flags: "-k" },
  { programs: "twine", flags: "-p" },
  { programs: "poetry uv", when: "publish", flags: "-p" },
  { programs: "nuget", when: "push", flags: "-k" },
  { programs: "gem", when: "push", flags: "--key" },
  { programs: "vercel influx", flags: "-t" },
  { programs: "cf", when: "auth", last: 2 },
  { programs: "login signin", flags: "-p", input: true },
  { programs: "vault bao cargo", when: "login", last: 1 },
  { programs: "vault bao", when: "unseal", last: 1 },
  { programs: "bw", when: "unlock", last: 1 },
  { programs: "bw", when: "login", last: 2 },
  { programs: "ngrok", when: "authtoken add-authtoken add-api-key", last: 1 },
  { programs: "snyk", when: "auth", last: 1 },
  { programs: "wandb", when: "login", last: 1 },
  { programs: "mc", when: "set", last: 4 },
  { programs: "net", when: "user", last: 2 },
  { programs: "ConvertTo-SecureString", flags: "ConvertTo-SecureString -String" },
  { programs: "nmcli", flags: "password wifi-sec.psk 802-11-wireless-security.psk" },
  { programs: "networksetup", when: "-setairportnetwork", last: 3 },
  { programs: "wpa_passphrase", last: 2, input: true },
  { programs: "htpasswd mosquitto_passwd", when: "-b", last: 2 },
  { programs: "rabbitmqctl", when: "add_user change_password authenticate_user", last: 2 },
  { programs: "grafana-cli grafana", when: "reset-admin-password", last: 1 },
  { programs: "neo4j-admin", when: "set-initial-password", last: 1 },
  { programs: "ansible-vault", when: "encrypt_string", flags: "encrypt_string", input: true },
  { programs: "curl etcdctl", flags: "-u --user -U --proxy-user", after: ":" },
  { programs: "http https xh", flags: "-a --auth", after: ":" },
  { programs: "ab", flags: "-A -P", after: ":" },
  { programs: "skopeo podman buildah", flags: "--creds --src-creds --dest-creds", after: ":" },
  { programs: "smbclient rpcclient smbget", flags: "-U --user", after: "%" },
  { programs: "lftp", flags: "-u", after: "," },
  { programs: "sqlplus expdp impdp", flags: "sqlplus expdp impdp -S -s", after: "/" },
  { programs: "sudo", when: "-S --stdin", style: "leading", input: true },
  { programs: "htpasswd", when: "-i", input: true },
  { programs: "vercel", when: "add update", input: true },
  { programs: "secret-tool keyring", when: "store set", input: true },
  { programs: "pass gopass", when: "insert", input: true },
  { programs: "git", when: "credential credential-store", input: true },
  {
    programs: "chpasswd passwd smbpasswd vncpasswd mkpasswd kinit su cryptsetup ssh-add sshpass openconnect unlock",
    input: true,
  },
];
