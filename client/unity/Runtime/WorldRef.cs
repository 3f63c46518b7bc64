using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Terrane
{
    /// <summary>
    /// Identifies a world by one of: Seed, with optional Recipe and Settings; Code; or the Name of
    /// a saved world.
    /// </summary>
    public sealed class WorldRef
    {
        public string Recipe { get; set; } = "";
        /// <summary>A number, or any text.</summary>
        public string Seed { get; set; } = "";
        public Dictionary<string, string> Settings { get; } = new Dictionary<string, string>();
        public string Code { get; set; } = "";
        public string Name { get; set; } = "";

        internal Json ToJson() => new Json {
            ["recipe"] = Recipe,
            ["seed"] = Seed,
            ["settings"] = new Dictionary<string, string>(Settings),
            ["code"] = Code,
            ["name"] = Name,
        };

        // Returns the key that a proxy hashes to route a world to one replica.
        internal static string GetRoutingKey(Json world)
        {
            // A valid WorldRef sets exactly one of these.
            string text =
                world.GetString("name") + world.GetString("code") + world.GetString("seed");
            return string.Concat(Encoding.UTF8.GetBytes(text).Take(64).Select(PercentEncode));
        }

        static string PercentEncode(byte value)
        {
            char c = (char)value;
            bool isUnreserved =
                value < 128 && (char.IsLetterOrDigit(c) || c == '-' || c == '_' || c == '.');
            return isUnreserved ? c.ToString() : $"%{value:X2}";
        }
    }
}
