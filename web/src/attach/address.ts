import type { Attached } from "../generated/protocol";

/** A libpq connection URI. `pageHost` stands in when the port is open on every address of the server. */
export function connectionString({ host, port, user, password, database }: Attached, pageHost: string): string {
  // An IPv6 address needs brackets, which the page's has already, and its zone needs an escaped %.
  const server = host.includes(":") ? `[${host.replace("%", "%25")}]` : host || pageHost;
  const [name, secret, path] = [user, password, database].map(encodeURIComponent);
  return `postgresql://${name}:${secret}@${server}:${port}/${path}?sslmode=disable`;
}

/** For a POSIX shell. */
export function psqlCommand(connection: string): string {
  return `psql '${connection.replaceAll("'", "'\\''")}'`;
}
