// Runs the sample with the player in chunk 5, and prints the obstacles on the track.

using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Reflection;
using System.Threading;
using Terrane.Samples;
using UnityEngine;

// Like Unity's context, it runs await continuations on the main thread.
sealed class PlayRunner : SynchronizationContext
{
    readonly BlockingCollection<Action> callbackQueue = new BlockingCollection<Action>();

    public override void Post(SendOrPostCallback callback,
                              object state) => callbackQueue.Add(() => callback(state));

    static void InvokeMessage(RunnerTrack track,
                              string message) => typeof(RunnerTrack)
                                                     .GetMethod(message, BindingFlags.NonPublic |
                                                                             BindingFlags.Instance)
                                                     .Invoke(track, null);

    static void Main(string[] arguments)
    {
        var loop = new PlayRunner();
        SetSynchronizationContext(loop);
        var track = new RunnerTrack { gameObject = new GameObject("Track"), server = arguments[0] };
        track.player = new GameObject("Player").transform;
        track.player.localPosition = new Vector3(0, 0, 5.5f * 64 * track.columnLength);
        foreach (RunnerTrack.Obstacle obstacle in track.obstacles.Where(item => item.tile != "low"))
            obstacle.prefab = new GameObject(obstacle.tile);

        InvokeMessage(track, "Start");
        while (track.transform.children.All(segment => segment.gameObject.name != "Chunk 7"))
            loop.callbackQueue.Take()();
        InvokeMessage(track, "OnDestroy");
        while (loop.callbackQueue.TryTake(out Action last, 200))
            last();

        foreach (Transform instance in track.transform.children.SelectMany(segment =>
                                                                               segment.children))
        {
            string color = instance.gameObject.GetComponent<Renderer>().material.color.html;
            Console.WriteLine(
                $"{instance.gameObject.name}{color} {instance.position.x} {instance.position.z}");
        }
    }
}
