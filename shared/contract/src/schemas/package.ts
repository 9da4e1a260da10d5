/** `GET /api/v1/package`: the AgentBeacon that is installed on the gateway, which work machines can fetch from it. */
export interface PackageOffer {
  version: string;
  /** Tells apart two builds that have one version. */
  build: string;
  /** Of the file `/api/v1/package/SHA256.tar`, in hexadecimal. */
  sha256: string;
}
