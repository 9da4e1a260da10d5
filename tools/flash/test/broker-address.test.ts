import { expect, test } from "vitest";
import {
  completeAddress,
  describeBroker,
  lanAddresses,
  parseBrokerAddress,
  whyUnreachable,
} from "../src/broker-address.ts";

test.each([
  ["192.168.1.20", "mqtt://192.168.1.20:11883"],
  [" Pi.local:1884 ", "mqtt://pi.local:1884"],
  ["mqtt://pi.local/", "mqtt://pi.local:11883"],
  ["mqtts://broker.example", "mqtts://broker.example:8883"],
  ["[fd00::1]:1883", "mqtt://[fd00::1]:1883"],
])("--mqtt %j, with a gateway whose broker is on 11883, means %s", (text, meaning) => {
  expect(describeBroker(completeAddress(parseBrokerAddress(text), { port: 11883, tls: false }))).toBe(meaning);
});

test("a login in the address is taken as it was typed", () => {
  expect(parseBrokerAddress("mqtt://zoë:100% p@ss%23@host").credentials).toEqual({ name: "zoë", token: "100% p@ss#" });
});

test.each(["", "http://pi.local:8787", "pi.local:99999", "pi.local:0", "mqtt://secret@host", "mqtt://a:secret@host/x"])(
  "--mqtt %j is refused without being repeated",
  (text) => {
    expect(() => parseBrokerAddress(text)).toThrow(/^(?!.*secret)--mqtt is not a broker's address/);
  },
);

test.each([
  ["localhost", false, /board itself/],
  ["127.0.1.1", false, /board itself/],
  ["::1", false, /board itself/],
  ["pi.tail1234.ts.net", true, /Tailscale/],
  ["100.101.102.103", false, /Tailscale/],
  ["calm-sea.trycloudflare.com", false, /is a tunnel/],
  ["beacon.example.com", true, /tunnel or a proxy/],
])("a board would not reach %s", (host, overHttps, reason) => {
  expect(whyUnreachable(host, overHttps)).toMatch(reason);
});

test.each([
  ["192.168.1.20", true],
  ["pi.local", true],
  ["raspberrypi", true],
  ["broker.example.com", false],
])("%s draws no warning", (host, overHttps) => {
  expect(whyUnreachable(host, overHttps)).toBeNull();
});

test("the addresses offered are on the home network, not a container's or a VPN's", () => {
  const interfaces = {
    lo: ["127.0.0.1"],
    docker0: ["172.17.0.1"],
    utun3: ["10.8.0.2"],
    en0: ["fe80::1", "192.168.1.20"],
  };
  const listed = Object.entries(interfaces).map(([name, list]) => [name, list.map((address) => ({ address }))]);
  expect(lanAddresses(Object.fromEntries(listed))).toEqual(["192.168.1.20"]);
});
