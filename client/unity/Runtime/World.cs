using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Terrane
{
    /// <summary>
    /// A world's description and RPCs. x increases to the right and y downward. After the world's
    /// recipe is updated, calls fail with "failed_precondition"; open it again.
    /// </summary>
    public sealed class World
    {
        readonly TerraneClient client;
        readonly Json worldRef;

        /// <summary>Empty, like the code, if a saved world hides it.</summary>
        public string Seed { get; }
        public string Code { get; }
        public int ChunkWidth { get; }
        public int ChunkHeight { get; }
        /// <summary>In tiles, like the height. 0 is endless.</summary>
        public int Width { get; }
        public int Height { get; }
        public int SpawnX { get; }
        public int SpawnY { get; }
        /// <summary>Bottom first.</summary>
        public IReadOnlyList<Layer> Layers { get; }

        internal int ChunkBytes { get; }

        internal World(TerraneClient client, Json worldRef, Json json)
        {
            this.client = client;
            this.worldRef = worldRef;
            worldRef["fingerprint"] = json.GetString("fingerprint");
            Seed = json.GetString("seed");
            Code = json.GetString("code");
            ChunkWidth = json.GetInt("chunkWidth");
            ChunkHeight = json.GetInt("chunkHeight");
            Width = json.GetInt("width");
            Height = json.GetInt("height");
            SpawnX = json.GetChild("spawn").GetInt("x");
            SpawnY = json.GetChild("spawn").GetInt("y");
            var layers = new List<Layer>();
            foreach (Json layer in json.GetList<Json>("layers"))
            {
                layers.Add(new Layer(layer, ChunkBytes));
                ChunkBytes += layers.Last().BytesPerTile * ChunkWidth * ChunkHeight;
            }
            Layers = layers;
        }

        public Layer GetLayer(string name) =>
            Layers.FirstOrDefault(layer => layer.Name == name) ??
            throw new ArgumentException($"no layer is named \"{name}\"");

        /// <summary>Tile -1 is in chunk -1.</summary>
        public int ChunkColumn(int x) => (int)Math.Floor((double)x / ChunkWidth);
        public int ChunkRow(int y) => (int)Math.Floor((double)y / ChunkHeight);

        public Task<Chunk> GetChunkAsync(int column, int row, CancellationToken cancel = default) =>
            FetchAsync(column, row, null, cancel);

        /// <summary>
        /// Refetches a chunk. If it is unchanged, returns the same object and transfers no tiles.
        /// </summary>
        public Task<Chunk> RefreshAsync(Chunk chunk, CancellationToken cancel = default) =>
            FetchAsync(chunk.Column, chunk.Row, chunk, cancel);

        /// <summary>
        /// Edits a saved world. Retries are idempotent: the edit is applied at most once.
        /// </summary>
        public async Task<EditResult> EditAsync(Edit edit, CancellationToken cancel = default)
        {
            Json request = edit.ToJson();
            request["world"] = worldRef;
            // The timestamp prefix makes ids sequential, and so cheap for the server to index.
            request["requestId"] = $"{DateTime.UtcNow.Ticks:x16}{Guid.NewGuid():N}";
            Json response = await client.CallAsync("Edit", request, cancel).ConfigureAwait(false);
            return new EditResult(response);
        }

        async Task<Chunk> FetchAsync(int column, int row, Chunk cached, CancellationToken cancel)
        {
            var request = new Json {
                ["world"] = worldRef,
                ["x"] = column,
                ["y"] = row,
                ["knownHash"] = cached?.Hash ?? 0UL,
                ["encoding"] = "ENCODING_NONE",
            };
            Json response =
                await client.CallAsync("GetChunk", request, cancel).ConfigureAwait(false);
            Json chunk = response.GetChild("chunk");
            return cached != null && cached.Hash == chunk.GetUInt64("hash")
                       ? cached
                       : new Chunk(this, chunk);
        }
    }
}
