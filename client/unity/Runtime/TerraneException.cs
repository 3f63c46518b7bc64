using System;

namespace Terrane
{
    public sealed class TerraneException : Exception
    {
        /// <summary>The code's name in the Connect protocol, such as "not_found".</summary>
        public string Code { get; }

        /// <summary>How long an overloaded server asked to wait before a retry, or zero.</summary>
        public TimeSpan RetryDelay { get; internal set; }

        public TerraneException(string code, string message, Exception cause = null)
            : base(message, cause)
        {
            Code = code;
        }
    }
}
