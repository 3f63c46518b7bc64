using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Terrane
{
    internal sealed class JsonParser
    {
        const int MaxDepth = 64;

        readonly string text;
        int position;

        JsonParser(string text)
        {
            this.text = text;
        }

        /// <exception cref="FormatException">The text is not one JSON object.</exception>
        public static Json Parse(string text)
        {
            var parser = new JsonParser(text);
            Json json = parser.ReadObject(0);
            parser.SkipWhitespace();
            if (parser.position < text.Length)
                throw parser.CreateSyntaxError();
            return json;
        }

        object ReadValue(int depth)
        {
            if (depth > MaxDepth)
                throw CreateSyntaxError();
            if (TryConsume("true"))
                return true;
            if (TryConsume("false"))
                return false;
            if (TryConsume("null"))
                return null;
            switch (PeekChar())
            {
            case '{':
                return ReadObject(depth);
            case '[':
                return ReadArray(depth);
            case '"':
                return ReadString();
            default:
                return ReadNumber();
            }
        }

        Json ReadObject(int depth)
        {
            var json = new Json();
            ReadItems("{", "}",
                      () =>
                      {
                          string field = ReadString();
                          Expect(":");
                          json[field] = ReadValue(depth + 1);
                      });
            return json;
        }

        List<object> ReadArray(int depth)
        {
            var items = new List<object>();
            ReadItems("[", "]", () => items.Add(ReadValue(depth + 1)));
            return items;
        }

        void ReadItems(string open, string close, Action readItem)
        {
            Expect(open);
            if (TryConsume(close))
                return;
            do
                readItem();
            while (TryConsume(","));
            Expect(close);
        }

        string ReadString()
        {
            Expect("\"");
            var value = new StringBuilder();
            for (char c = ReadChar(); c != '"'; c = ReadChar())
                value.Append(c == '\\' ? ReadEscape() : c);
            return value.ToString();
        }

        char ReadEscape()
        {
            char letter = ReadChar();
            if (letter == 'u')
            {
                var digits = new string(new[] { ReadChar(), ReadChar(), ReadChar(), ReadChar() });
                return (char)int.Parse(digits, NumberStyles.AllowHexSpecifier);
            }
            int index = "\"\\/bfnrt".IndexOf(letter);
            if (index < 0)
                throw CreateSyntaxError();
            return "\"\\/\b\f\n\r\t"[index];
        }

        double ReadNumber()
        {
            int start = position;
            while ("+-.0123456789eE".IndexOf(PeekChar()) >= 0)
                position++;
            return double.Parse(text.Substring(start, position - start),
                                CultureInfo.InvariantCulture);
        }

        bool TryConsume(string token)
        {
            SkipWhitespace();
            if (string.CompareOrdinal(text, position, token, 0, token.Length) != 0)
                return false;
            position += token.Length;
            return true;
        }

        void Expect(string token)
        {
            if (!TryConsume(token))
                throw CreateSyntaxError();
        }

        void SkipWhitespace()
        {
            while (position < text.Length && char.IsWhiteSpace(text[position]))
                position++;
        }

        char PeekChar()
        {
            if (position == text.Length)
                throw CreateSyntaxError();
            return text[position];
        }

        char ReadChar()
        {
            char c = PeekChar();
            position++;
            return c;
        }

        FormatException CreateSyntaxError() =>
            new FormatException($"invalid JSON at character {position}");
    }
}
