// Checks what the cross-client test does not cover. Prints one line per result.

using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Terrane;

static class Checks
{
    static void Main(string[] arguments) => Program.ExitAfter(Run(arguments[0], arguments[1],
                                                                  arguments[2]));

    static async Task Run(string server, string token, string unreachableServer)
    {
        World world = await new TerraneClient($" {server}/ ", token + "\n")
                          .OpenAsync(new WorldRef { Name = "home" });
        EditResult added = await world.EditAsync(
            new Edit().AddObject("chest", -1, 3, 2, 1, new byte[] { 0, 255 }));
        Chunk chunk = await world.GetChunkAsync(world.ChunkColumn(-1), world.ChunkRow(3));
        Func<WorldObject> findChest = () =>
            chunk.Objects.FirstOrDefault(item => item.Id == added.AddedObjects[0]);
        WorldObject chest = findChest();
        Console.WriteLine(
            $"{chest.Kind} {chest.X},{chest.Y} {chest.Width}x{chest.Height} {BitConverter.ToString(chest.Data)}");
        Console.WriteLine($"unchanged {await world.RefreshAsync(chunk) == chunk}");

        await world.EditAsync(new Edit().SetData(chest, new byte[] { 7 }));
        await PrintErrorCode(world.EditAsync(new Edit().RemoveObject(chest)));
        chunk = await world.RefreshAsync(chunk);
        Console.WriteLine($"data {findChest().Data.Single()}");
        await world.EditAsync(new Edit().RemoveObject(findChest()));
        chunk = await world.RefreshAsync(chunk);
        Console.WriteLine($"removed {findChest() == null}");

        Tile lava = world.GetLayer("ground").GetTile("lava");
        Console.WriteLine($"{lava.Color} {lava.Solid} {lava.Properties["damage"]}");
        var lanes = new WorldRef { Recipe = "runner", Seed = "1", Settings = { ["lanes"] = "5" } };
        Console.WriteLine($"lanes {(await new TerraneClient(server).OpenAsync(lanes)).Height}");

        await PrintErrorCode(new TerraneClient(server).OpenAsync(new WorldRef { Name = "home" }));
        await PrintErrorCode(
            new TerraneClient(unreachableServer) { Patience = TimeSpan.FromSeconds(0.2) }.OpenAsync(
                lanes));
        await PrintErrorCode(new TerraneClient(unreachableServer)
                                 .OpenAsync(lanes, new CancellationTokenSource(100).Token));

        string[] invalidJson = { "",
                                 "<html>",
                                 "{\"a\":",
                                 "{\"a\":\"b",
                                 "{\"a\":1}x",
                                 "{\"a\":\"\\u12\"}",
                                 "{\"a\":" + new string('[', 100000) };
        Console.WriteLine($"parsed {invalidJson.Count(CanParse)}");
    }

    static bool CanParse(string text)
    {
        try
        {
            return JsonParser.Parse(text) != null;
        }
        catch (FormatException)
        {
            return false;
        }
    }

    static async Task PrintErrorCode(Task call)
    {
        try
        {
            await call;
        }
        catch (TerraneException error)
        {
            Console.WriteLine(error.Code);
        }
        catch (OperationCanceledException)
        {
            Console.WriteLine("cancelled");
        }
    }
}
