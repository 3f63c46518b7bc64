using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;

namespace Terrane
{
    /// <summary>
    /// A JSON object in protobuf's mapping: a missing field is zero or empty, and 64-bit integers
    /// and bytes are strings. Unity's JsonUtility cannot parse maps.
    /// </summary>
    internal sealed class Json : Dictionary<string, object>
    {
        public bool GetBool(string field) => Get(field, false);
        public int GetInt(string field) => (int)Get(field, 0.0);
        public string GetString(string field) => Get(field, "");
        public ulong GetUInt64(string field) => ToUInt64(Get(field, "0"));
        public byte[] GetBytes(string field) => Convert.FromBase64String(GetString(field));
        public Json GetChild(string field) => Get(field, new Json());
        public IEnumerable<T> GetList<T>(string field) => Get(field, new List<object>()).Cast<T>();

        public static ulong ToUInt64(string digits) => ulong.Parse(digits,
                                                                   CultureInfo.InvariantCulture);

        public override string ToString() => Write(new StringBuilder(), this).ToString();

        T Get<T>(string field,
                 T defaultValue) => TryGetValue(field, out object value) && value != null
                                        ? (T)value
                                        : defaultValue;

        static StringBuilder Write(StringBuilder text, object value)
        {
            if (value == null)
                return text.Append("null");
            if (value is bool)
                return text.Append((bool)value ? "true" : "false");
            if (value is string)
                return Quote(text, (string)value);
            if (value is byte[])
                return Quote(text, Convert.ToBase64String((byte[])value));
            if (value is IFormattable)
            {
                string digits = Convert.ToString(value, CultureInfo.InvariantCulture);
                return value is ulong ? Quote(text, digits) : text.Append(digits);
            }
            var map = value as IDictionary;
            text.Append(map != null ? '{' : '[');
            string separator = "";
            foreach (object item in map != null ? map.Keys : (IEnumerable)value)
            {
                Write(text.Append(separator), item);
                if (map != null)
                    Write(text.Append(':'), map[item]);
                separator = ",";
            }
            return text.Append(map != null ? '}' : ']');
        }

        static StringBuilder Quote(StringBuilder text, string value)
        {
            text.Append('"');
            foreach (char c in value)
            {
                if (c < ' ' || c == '"' || c == '\\')
                    text.AppendFormat("\\u{0:x4}", (int)c);
                else
                    text.Append(c);
            }
            return text.Append('"');
        }
    }
}
