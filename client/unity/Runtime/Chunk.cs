using System;
using System.Collections.Generic;
using System.Linq;

namespace Terrane
{
    /// <summary>The tiles and objects of one chunk, as they were when it was fetched.</summary>
    public sealed class Chunk
    {
        readonly World world;
        readonly byte[] tiles;

        public int Column { get; }
        public int Row { get; }
        /// <summary>With <see cref="Top"/>, the coordinates of its top left tile.</summary>
        public int Left => Column * world.ChunkWidth;
        public int Top => Row * world.ChunkHeight;
        /// <summary>The objects that overlap this chunk, unclipped.</summary>
        public IReadOnlyList<WorldObject> Objects { get; }

        internal ulong Hash { get; }

        internal Chunk(World world, Json json)
        {
            this.world = world;
            Column = json.GetInt("x");
            Row = json.GetInt("y");
            Hash = json.GetUInt64("hash");
            Objects = json.GetList<Json>("objects").Select(item => new WorldObject(item)).ToList();
            tiles = json.GetBytes("tiles");
            if (tiles.Length != world.ChunkBytes)
            {
                string message = $"chunk {Column},{Row} has {tiles.Length} bytes of tiles; " +
                                 $"expected {world.ChunkBytes}";
                throw new TerraneException("data_loss", message);
            }
        }

        /// <summary>x and y are world coordinates, and must be in this chunk.</summary>
        public Tile GetTile(Layer layer, int x, int y)
        {
            if (world.ChunkColumn(x) != Column || world.ChunkRow(y) != Row)
                throw new ArgumentException($"tile {x},{y} is not in chunk {Column},{Row}");
            int offset =
                layer.Offset + ((y - Top) * world.ChunkWidth + (x - Left)) * layer.BytesPerTile;
            return layer.Tiles[layer.BytesPerTile == 1 ? tiles[offset]
                                                       : tiles[offset] | tiles[offset + 1] << 8];
        }
    }
}
