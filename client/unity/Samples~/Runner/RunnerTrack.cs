using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using UnityEngine;

namespace Terrane.Samples
{
    /// <summary>
    /// Builds an endless track along this object's z axis, with a prefab for each obstacle.
    /// </summary>
    public sealed class RunnerTrack : MonoBehaviour
    {
        [Serializable]
        public sealed class Obstacle
        {
            public string tile;
            [Tooltip("Without one, the obstacle is a cube of the recipe's color.")]
            public GameObject prefab;
        }

        public string server = "http://127.0.0.1:8080";
        public string seed = "1";
        [Tooltip("The track is created ahead of this, and destroyed behind it.")]
        public Transform player;
        public float laneWidth = 2;
        public float columnLength = 2;
        public int chunksAhead = 2;
        public Obstacle[] obstacles = {
            new Obstacle { tile = "pillar" },
            new Obstacle { tile = "low" },
            new Obstacle { tile = "hanging" },
            new Obstacle { tile = "breakable" },
        };

        readonly Queue<GameObject> segments = new Queue<GameObject>();
        readonly CancellationTokenSource cancellation = new CancellationTokenSource();
        TerraneClient client;
        World world;
        int nextChunk;

        int PlayerChunk =>
            player == null
                ? 0
                : world.ChunkColumn(
                      (int)(transform.InverseTransformPoint(player.position).z / columnLength));

        // Unity resumes each await on the main thread, and logs what this throws.
        async void Start()
        {
            client = new TerraneClient(server);
            try
            {
                world = await client.OpenAsync(new WorldRef { Recipe = "runner", Seed = seed },
                                               cancellation.Token);
                // The address is now known to be valid, so retry through any server restart.
                client.Patience = TimeSpan.MaxValue;
                while (true)
                    await UpdateTrack();
            }
            catch (Exception) when (cancellation.IsCancellationRequested)
            {
            }
        }

        void OnDestroy()
        {
            cancellation.Cancel();
            client?.Dispose();
        }

        async Task UpdateTrack()
        {
            while (segments.Count > 0 && nextChunk - segments.Count < PlayerChunk - 1)
                Destroy(segments.Dequeue());
            if (nextChunk > PlayerChunk + chunksAhead)
            {
                await Task.Delay(50, cancellation.Token);
                return;
            }
            Chunk chunk = await world.GetChunkAsync(nextChunk, 0, cancellation.Token);
            cancellation.Token.ThrowIfCancellationRequested();
            segments.Enqueue(CreateSegment(chunk));
            nextChunk++;
        }

        GameObject CreateSegment(Chunk chunk)
        {
            var segment = new GameObject($"Chunk {chunk.Column}");
            segment.transform.SetParent(transform, false);
            Layer layer = world.GetLayer("obstacles");
            for (int x = chunk.Left; x < chunk.Left + world.ChunkWidth; x++)
            {
                for (int lane = 0; lane < world.Height; lane++)
                {
                    Tile tile = chunk.GetTile(layer, x, lane);
                    if (tile.Name == "free")
                        continue;
                    Transform instance = CreateObstacle(tile).transform;
                    instance.SetParent(segment.transform, false);
                    float offsetX = (lane - (world.Height - 1) / 2f) * laneWidth;
                    instance.localPosition = new Vector3(offsetX, 0, x * columnLength);
                }
            }
            return segment;
        }

        GameObject CreateObstacle(Tile tile)
        {
            GameObject prefab =
                obstacles.FirstOrDefault(obstacle => obstacle.tile == tile.Name)?.prefab;
            if (prefab != null)
                return Instantiate(prefab);
            GameObject cube = GameObject.CreatePrimitive(PrimitiveType.Cube);
            if (ColorUtility.TryParseHtmlString(tile.Color, out Color color))
                cube.GetComponent<Renderer>().material.color = color;
            return cube;
        }
    }
}
