import { Code, ConnectError, Terrane, type Recipe } from "@terrane/client";

/** The client, role and resources available with a token, or without one. */
export interface Access {
  server: Terrane;
  role: "guest" | "reader" | "editor" | "owner" | "admin";
  recipes: Recipe[];
  savedWorlds: string[];
}

/** The token is kept in sessionStorage, so it expires with the tab. */
export function loadToken(): string {
  return sessionStorage.getItem("token") ?? "";
}

export function saveToken(token: string): void {
  sessionStorage.setItem("token", token);
}

export function createGuestAccess(): Access {
  // Relative URL: a proxy may serve the viewer under a path prefix.
  const server = new Terrane({ url: new URL(".", location.href).href });
  return { server, role: "guest", recipes: [], savedWorlds: [] };
}

async function listWorlds(server: Terrane): Promise<string[]> {
  const names: string[] = [];
  let pageToken = "";
  do {
    const page = await server.worlds.listWorlds({ pageSize: 1000, pageToken });
    names.push(...page.worlds.map(({ name }) => name));
    pageToken = page.nextPageToken;
  } while (pageToken);
  return names;
}

/** Decodes, without verifying, a player token that the server has accepted. */
function parseClaims(token: string): { world: string; role: Access["role"] } {
  const payload = (token.split(".")[1] ?? "")
    .replaceAll("-", "+")
    .replaceAll("_", "/");
  return JSON.parse(atob(payload)) as ReturnType<typeof parseClaims>;
}

/** Throws if the server rejects `token`. */
export async function fetchAccess(token: string): Promise<Access> {
  const guest = createGuestAccess();
  const server = new Terrane({ url: guest.server.url, token });
  const { recipes } = await server.worlds
    .listRecipes({})
    .catch((error: unknown) => {
      // NotFound means that the token's world was deleted, which invalidates
      // it.
      const { code, rawMessage } = ConnectError.from(error);
      throw code === Code.NotFound
        ? new ConnectError(rawMessage, Code.Unauthenticated)
        : error;
    });
  if (!server.token) return { ...guest, recipes };
  try {
    return {
      server,
      recipes,
      role: "admin",
      savedWorlds: await listWorlds(server),
    };
  } catch (error) {
    if (ConnectError.from(error).code !== Code.PermissionDenied) throw error;
    const { world, role } = parseClaims(server.token);
    return { server, recipes, role, savedWorlds: [world] };
  }
}
