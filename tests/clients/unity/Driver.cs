// Drives the C# client by the protocol in README.md.

using System;
using System.Globalization;
using System.Linq;
using System.Threading.Tasks;
using Terrane;

static class Driver
{
    static TerraneClient client;
    static World world;
    static Chunk cachedChunk;

    static void Main()
    {
        // A culture whose minus sign and decimal separator differ from JSON's.
        var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
        culture.NumberFormat.NegativeSign = "\u2212";
        culture.NumberFormat.NumberDecimalSeparator = ",";
        CultureInfo.DefaultThreadCurrentCulture = culture;
        Console.OutputEncoding = new System.Text.UTF8Encoding(false);
        for (string line; (line = Console.ReadLine()) != null;)
            Console.WriteLine(HandleCommand(JsonParser.Parse(line)).Result);
    }

    static async Task<Json> HandleCommand(Json command)
    {
        try
        {
            string verb = command.GetString("do");
            return await(verb == "open"    ? OpenWorld(command)
                         : verb == "chunk" ? GetChunk(command)
                                           : EditTile(command));
        }
        catch (TerraneException error)
        {
            return new Json { ["error"] = error.Code };
        }
    }

    static async Task<Json> OpenWorld(Json command)
    {
        client?.Dispose();
        client = new TerraneClient(command.GetString("http"), command.GetString("token"));
        client.Patience = TimeSpan.FromMinutes(1);
        Json worldRef = command.GetChild("world");
        world = await client.OpenAsync(new WorldRef { Recipe = worldRef.GetString("recipe"),
                                                      Seed = worldRef.GetString("seed"),
                                                      Name = worldRef.GetString("name") });
        cachedChunk = null;
        return new Json { ["seed"] = world.Seed };
    }

    static async Task<Json> GetChunk(Json command)
    {
        int column = command.GetInt("x"), row = command.GetInt("y");
        bool isCached =
            cachedChunk != null && cachedChunk.Column == column && cachedChunk.Row == row;
        cachedChunk =
            await(isCached ? world.RefreshAsync(cachedChunk) : world.GetChunkAsync(column, row));
        var layers = new Json();
        foreach (Layer layer in world.Layers)
        {
            layers[layer.Name] =
                from y in Enumerable.Range(cachedChunk.Top, world.ChunkHeight) from x in
                    Enumerable.Range(cachedChunk.Left, world.ChunkWidth)
                        select cachedChunk.GetTile(layer, x, y)
                            .Id;
        }
        return new Json { ["layers"] = layers,
                          ["objects"] = cachedChunk.Objects.Select(item => item.Id) };
    }

    static async Task<Json> EditTile(Json command)
    {
        Layer layer = world.GetLayer(command.GetString("layer"));
        Tile expect = command.ContainsKey("expect") ? layer.Tiles[command.GetInt("expect")] : null;
        EditResult result = await world.EditAsync(
            new Edit().SetTile(layer, command.GetInt("x"), command.GetInt("y"),
                               layer.Tiles[command.GetInt("tile")], expect));
        return new Json { ["revision"] = result.Revision };
    }
}
