using System.Collections.Generic;

namespace Terrane
{
    /// <summary>A kind of tile, as the world's recipe declares it.</summary>
    public sealed class Tile
    {
        public int Id { get; }
        public string Name { get; }
        /// <summary>"#rrggbb" or "#rrggbbaa". Empty for a tile such as air.</summary>
        public string Color { get; }
        public bool Solid { get; }
        /// <summary>Bools, doubles and strings that the recipe gives for the game's use.</summary>
        public IReadOnlyDictionary<string, object> Properties { get; }

        internal Tile(Json json)
        {
            Id = json.GetInt("id");
            Name = json.GetString("name");
            Color = json.GetString("color");
            Solid = json.GetBool("solid");
            Properties = json.GetChild("properties");
        }
    }
}
