using System;
using System.Collections.Generic;
using System.Linq;

namespace Terrane
{
    public sealed class Layer
    {
        public string Name { get; }
        /// <summary>Every kind of tile, by id.</summary>
        public IReadOnlyDictionary<int, Tile> Tiles { get; }

        internal int BytesPerTile { get; }
        /// <summary>The layer's offset in a chunk's tile bytes.</summary>
        internal int Offset { get; }

        internal Layer(Json json, int offset)
        {
            Name = json.GetString("name");
            Tiles =
                json.GetList<Json>("tiles").Select(tile => new Tile(tile)).ToDictionary(t => t.Id);
            BytesPerTile = json.GetInt("bytesPerTile");
            Offset = offset;
        }

        public Tile GetTile(string name) =>
            Tiles.Values.FirstOrDefault(tile => tile.Name == name) ??
            throw new ArgumentException($"the layer \"{Name}\" has no tile \"{name}\"");
    }
}
