// A real server process on free loopback ports.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const ADMIN_TOKEN = "the-admin-token-of-test-servers-0123456789";

const inheritedVariables = Object.entries(process.env).filter(
  ([name]) => !name.startsWith("TERRANE_"),
);
const env = {
  ...Object.fromEntries(inheritedVariables),
  TERRANE_TOKEN: ADMIN_TOKEN,
};

export class Server {
  #directory = mkdtempSync(join(tmpdir(), "terrane-"));
  #flags;
  #httpAddress = "127.0.0.1:0";
  #grpcAddress;

  /** `recipes` maps names to TOML. */
  static async start({ recipes = {}, flags = [] } = {}) {
    const server = new Server();
    server.#flags = flags;
    mkdirSync(join(server.#directory, "recipes"));
    for (const [name, text] of Object.entries(recipes))
      server.writeRecipe(name, text);
    await server.launch();
    return server;
  }

  get url() {
    return `http://${this.#httpAddress}`;
  }

  writeRecipe(name, text) {
    const file = join(this.#directory, "recipes", `${name}.toml`);
    writeFileSync(file, text);
    return file;
  }

  /**
   * Starts the process, reusing the data directory and any earlier HTTP port.
   */
  async launch() {
    const flags = [
      "--grpc=127.0.0.1:0",
      `--http=${this.#httpAddress}`,
      "--data=data",
      "--recipes=recipes",
    ];
    this.process = spawn(
      process.env.TERRANE_BINARY,
      ["serve", ...flags, ...this.#flags],
      {
        cwd: this.#directory,
        env,
        stdio: ["ignore", "ignore", "pipe"],
      },
    );
    let log = "";
    await new Promise((resolve, reject) => {
      this.process.on("error", reject);
      this.process.on("exit", () =>
        reject(new Error(`the server did not start:\n${log}`)),
      );
      this.process.stderr.on("data", (text) => {
        log += text;
        const [grpc, http] = ["gRPC", "HTTP"].map((kind) =>
          log.match(`serving ${kind} on ([\\d.:]+)\\s`),
        );
        if (!grpc || !http) return;
        [this.#grpcAddress, this.#httpAddress] = [grpc[1], http[1]];
        resolve();
      });
    });
  }

  async kill() {
    if (this.process.kill("SIGKILL")) await once(this.process, "exit");
  }

  async close() {
    await this.kill();
    rmSync(this.#directory, { recursive: true });
  }

  /** Runs a CLI command as the admin, over gRPC, and returns its stdout. */
  runCommand(...command) {
    return execFileSync(
      process.env.TERRANE_BINARY,
      [...command, `--server=${this.#grpcAddress}`],
      {
        env,
        encoding: "utf8",
        maxBuffer: 1 << 26,
        stdio: "pipe",
      },
    ).trim();
  }

  runJson(...command) {
    return JSON.parse(this.runCommand(...command, "--format=json"));
  }

  /** Returns the row-major tile ids of `layer` in `area`. */
  getTiles(world, layer, area) {
    return this.runJson("get", `--world=${world}`, `--area=${area}`).layers[
      layer
    ];
  }

  /** Creates a saved world, and returns a token with `role` for it. */
  createWorld(name, recipe, role = "editor") {
    this.runCommand("world", "create", name, `--recipe=${recipe}`, "--seed=42");
    return this.runCommand(
      "token",
      "create",
      `--world=${name}`,
      `--role=${role}`,
    );
  }
}
