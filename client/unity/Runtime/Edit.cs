using System.Collections.Generic;
using System.Linq;

namespace Terrane
{
    /// <summary>
    /// A set of changes that is applied atomically. The edit fails with "aborted" if a tile
    /// differs from its expected value, or an object has changed since it was fetched.
    /// </summary>
    public sealed class Edit
    {
        readonly List<Json> tiles = new List<Json>();
        readonly List<Json> objects = new List<Json>();

        public Edit SetTile(Layer layer, int x, int y, Tile tile, Tile expect = null)
        {
            var change =
                new Json { ["layer"] = layer.Name, ["x"] = x, ["y"] = y, ["tile"] = tile.Id };
            if (expect != null)
                change["expect"] = expect.Id;
            tiles.Add(change);
            return this;
        }

        public Edit AddObject(string kind, int x, int y, int width, int height, byte[] data = null)
        {
            var area = new Json { ["x"] = x, ["y"] = y, ["width"] = width, ["height"] = height };
            objects.Add(new Json { ["kind"] = kind, ["area"] = area, ["data"] = data });
            return this;
        }

        public Edit SetData(WorldObject target, byte[] data) => AddObjectChange(target, "data",
                                                                                data);
        public Edit RemoveObject(WorldObject target) => AddObjectChange(target, "remove", true);

        internal Json ToJson() => new Json { ["tiles"] = tiles, ["objects"] = objects };

        Edit AddObjectChange(WorldObject target, string field, object value)
        {
            objects.Add(new Json {
                ["id"] = target.Id,
                ["at"] = new Json { ["x"] = target.X, ["y"] = target.Y },
                ["expect"] = target.Revision,
                [field] = value,
            });
            return this;
        }
    }

    public sealed class EditResult
    {
        /// <summary>The world revision that the edit created.</summary>
        public ulong Revision { get; }
        /// <summary>The ids of the objects that it added, in order.</summary>
        public IReadOnlyList<ulong> AddedObjects { get; }

        internal EditResult(Json json)
        {
            Revision = json.GetUInt64("revision");
            AddedObjects = json.GetList<string>("addedObjects").Select(Json.ToUInt64).ToList();
        }
    }
}
