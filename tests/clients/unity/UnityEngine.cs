// Stubs for the Unity classes that the sample uses, with Unity's signatures.

using System;
using System.Collections.Generic;

namespace UnityEngine
{
    public class Object
    {
        public string name;

        public static T Instantiate<T>(T original)
            where T : Object => new GameObject(original.name) as T;

        public static void Destroy(Object target) =>
            ((GameObject)target).transform.SetParent(null, false);
    }

    public class Component : Object
    {
        public GameObject gameObject;
        public Transform transform => gameObject.transform;
    }

    public class MonoBehaviour : Component
    {
    }

    public sealed class GameObject : Object
    {
        public readonly Transform transform;
        readonly Renderer renderer = new Renderer();

        public GameObject(string name)
        {
            this.name = name;
            transform = new Transform { gameObject = this };
        }

        public static GameObject CreatePrimitive(PrimitiveType type) =>
            new GameObject(type.ToString());
        public T GetComponent<T>() => (T)(object)renderer;
    }

    // There is no rotation or scale, and parents stay at the origin.
    public sealed class Transform : Component
    {
        public readonly List<Transform> children = new List<Transform>();
        public Vector3 localPosition;
        Transform parent;

        public Vector3 position => localPosition;
        public Vector3 InverseTransformPoint(Vector3 point) => point;

        public void SetParent(Transform newParent, bool worldPositionStays)
        {
            parent?.children.Remove(this);
            parent = newParent;
            parent?.children.Add(this);
        }
    }

    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z)
        {
            this.x = x;
            this.y = y;
            this.z = z;
        }
    }

    public struct Color
    {
        public string html;
    }
    public sealed class Material
    {
        public Color color;
    }
    public sealed class Renderer
    {
        public readonly Material material = new Material();
    }
    public enum PrimitiveType
    {
        Cube
    }

    public static class ColorUtility
    {
        public static bool TryParseHtmlString(string html, out Color color)
        {
            color = new Color { html = html };
            return html != "";
        }
    }

    public sealed class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string tooltip)
        {
        }
    }
}
