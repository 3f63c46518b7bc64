namespace Terrane
{
    /// <summary>An entity placed on the tiles, such as a chest.</summary>
    public sealed class WorldObject
    {
        /// <summary>The same in every chunk that it overlaps.</summary>
        public ulong Id { get; }
        public string Kind { get; }
        public int X { get; }
        public int Y { get; }
        public int Width { get; }
        public int Height { get; }
        /// <summary>0 until it is edited.</summary>
        public ulong Revision { get; }
        /// <summary>Opaque game-defined data.</summary>
        public byte[] Data { get; }

        internal WorldObject(Json json)
        {
            Id = json.GetUInt64("id");
            Kind = json.GetString("kind");
            X = json.GetInt("x");
            Y = json.GetInt("y");
            Width = json.GetInt("width");
            Height = json.GetInt("height");
            Revision = json.GetUInt64("revision");
            Data = json.GetBytes("data");
        }
    }
}
