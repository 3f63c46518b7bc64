using System;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Terrane
{
    /// <summary>
    /// A client for a server's HTTP port. Calls may be concurrent, and run off the caller's
    /// thread. A failed call throws a <see cref="TerraneException"/>.
    /// </summary>
    public sealed class TerraneClient : IDisposable
    {
        readonly HttpClient http = new HttpClient { Timeout = TimeSpan.FromSeconds(30) };
        readonly Random random = new Random();

        /// <summary>
        /// The retry timeout: how long a call is retried while the server is unavailable.
        /// </summary>
        public TimeSpan Patience { get; set; } = TimeSpan.FromSeconds(10);

        public TerraneClient(string server = "http://127.0.0.1:8080", string token = "")
        {
            string url = server.Trim().TrimEnd('/') + "/terrane.v1.ChunkService/";
            http.BaseAddress = new Uri(url.Contains("://") ? url : "http://" + url);
            http.DefaultRequestHeaders.ExpectContinue = false;
            if (!string.IsNullOrWhiteSpace(token))
            {
                http.DefaultRequestHeaders.Authorization =
                    new AuthenticationHeaderValue("Bearer", token.Trim());
            }
        }

        public async Task<World> OpenAsync(WorldRef world, CancellationToken cancel = default)
        {
            Json reference = world.ToJson();
            var request = new Json { ["world"] = reference };
            Json response = await CallAsync("DescribeWorld", request, cancel).ConfigureAwait(false);
            return new World(this, reference, response.GetChild("world"));
        }

        public void Dispose() => http.Dispose();

        internal async Task<Json> CallAsync(string method, Json request, CancellationToken cancel)
        {
            string body = request.ToString();
            string routingKey = WorldRef.GetRoutingKey(request.GetChild("world"));
            Stopwatch stopwatch = Stopwatch.StartNew();
            for (int delayMs = 50;; delayMs = Math.Min(2 * delayMs, 1000))
            {
                TimeSpan delay = TimeSpan.FromMilliseconds(ApplyJitter(delayMs));
                try
                {
                    return await PostAsync(method, routingKey, body, cancel).ConfigureAwait(false);
                }
                catch (TerraneException error)
                {
                    if (!IsRetryable(error.Code) || stopwatch.Elapsed >= Patience)
                        throw;
                    delay += error.RetryDelay;
                }
                await Task.Delay(delay, cancel).ConfigureAwait(false);
            }
        }

        // A call dropped by the server or a proxy ends with one of the last three codes.
        static bool IsRetryable(string code) => code == "unavailable" || code == "canceled" ||
                                                code == "unknown" || code == "deadline_exceeded";

        // Prevents clients from all retrying at once after a server restart.
        int ApplyJitter(int delayMs)
        {
            lock (random) return random.Next(delayMs / 2, delayMs);
        }

        async Task<Json> PostAsync(string method, string routingKey, string body,
                                   CancellationToken cancel)
        {
            try
            {
                using (
                    var request =
                        new HttpRequestMessage(HttpMethod.Post, method) {
                            Headers = { { "terrane-world", routingKey } },
                            Content = new StringContent(body, Encoding.UTF8, "application/json"),
                        }) using (var response =
                                      await http.SendAsync(request, cancel).ConfigureAwait(false))
                {
                    byte[] utf8 =
                        await response.Content.ReadAsByteArrayAsync().ConfigureAwait(false);
                    return ParseResponse((int)response.StatusCode, Encoding.UTF8.GetString(utf8));
                }
            }
            catch (Exception error) when (IsConnectionError(error))
            {
                cancel.ThrowIfCancellationRequested();
                string message = $"cannot reach the server at {http.BaseAddress.Authority}";
                throw new TerraneException("unavailable", message, error);
            }
        }

        // HttpClient reports its own timeout as a cancellation.
        static bool IsConnectionError(Exception error) => error is HttpRequestException
                                                          || error is WebException
                                                          || error is IOException
                                                          || error is OperationCanceledException;

        // Connect's mapping, for a response without a code. With status 200, it was truncated.
        static string GetCode(int status)
        {
            switch (status)
            {
            case 400:
                return "internal";
            case 401:
                return "unauthenticated";
            case 403:
                return "permission_denied";
            case 404:
                return "unimplemented";
            case 200:
            case 429:
            case 502:
            case 503:
            case 504:
                return "unavailable";
            default:
                return "unknown";
            }
        }

        static TimeSpan GetRetryDelay(Json error)
        {
            string delay = error.GetList<Json>("details")
                               .Select(detail => detail.GetChild("debug").GetString("retryDelay"))
                               .FirstOrDefault(text => text != "") ??
                           "0s";
            return TimeSpan.FromSeconds(
                double.Parse(delay.TrimEnd('s'), CultureInfo.InvariantCulture));
        }

        static Json ParseResponse(int status, string text)
        {
            string code = GetCode(status);
            string message = $"the response (HTTP status {status}) is not from Terrane";
            Json json;
            try
            {
                json = JsonParser.Parse(text);
            }
            catch (FormatException error)
            {
                throw new TerraneException(code, message, error);
            }
            if (status == 200)
                return json;
            if (!json.TryGetValue("code", out object codeValue) || !(codeValue is string))
                throw new TerraneException(code, message);
            throw new TerraneException(json.GetString("code"),
                                       json.GetString("message")) { RetryDelay =
                                                                        GetRetryDelay(json) };
        }
    }
}
