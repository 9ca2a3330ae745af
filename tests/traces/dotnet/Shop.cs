// Fails in several ways, and prints each failure as a line of JSON.
using System.Net;
using System.Net.Sockets;
using System.Text.Json;

namespace Shop;

sealed record Order(int Number, Guid Id, string Word, string? Customer);

static class Program
{
    static int Greet(Order order) => order.Customer!.Length;

    static int Label(Order order) => order.Customer!.Length;

    static async Task Charge(HttpStatusCode status)
    {
        await Task.Yield();
        using var response = new HttpResponseMessage(status);
        response.EnsureSuccessStatusCode();
    }

    static async Task Connect(Order order)
    {
        using var server = new TcpListener(IPAddress.Loopback, 0);
        server.Start();
        var address = (IPEndPoint)server.LocalEndpoint;
        server.Stop();
        using var client = new TcpClient();
        await client.ConnectAsync(address);
    }

    static readonly Dictionary<string, Func<Order, Task>> Causes = new()
    {
        ["null in greet"] = order => Task.FromResult(Greet(order)),
        ["null in label"] = order => Task.FromResult(Label(order)),
        ["404"] = _ => Charge(HttpStatusCode.NotFound),
        ["503"] = _ => Charge(HttpStatusCode.ServiceUnavailable),
        ["refused"] = Connect,
        ["number"] = order => Task.FromResult(int.Parse(order.Word)),
        ["json"] = order => Task.FromResult(JsonSerializer.Deserialize<Order>(order.Word)),
        ["key"] = order => Task.FromResult(new Dictionary<Guid, int>()[order.Id]),
        ["file"] = async order => await File.ReadAllTextAsync($"{order.Id}.pdf"),
    };

    static async Task Listen(Func<Order, Task> step, Order order) => await step(order);

    static async Task WithInner(Func<Order, Task> step, Order order)
    {
        try
        {
            await Listen(step, order);
        }
        catch (Exception inner)
        {
            throw new InvalidOperationException($"Order {order.Id} failed", inner);
        }
    }

    static Task Aggregated(Func<Order, Task> step, Order order)
    {
        Task.WaitAll(WithInner(step, order), WithInner(step, order));
        return Task.CompletedTask;
    }

    static async Task Main(string[] words)
    {
        Func<Func<Order, Task>, Order, Task>[] wrappers = [Listen, WithInner, Aggregated];
        foreach (var (cause, step) in Causes)
        {
            foreach (var (round, word) in words.Index())
            {
                try
                {
                    await wrappers[round % wrappers.Length](step, new Order(17 + 431 * round, Guid.NewGuid(), word, null));
                }
                catch (Exception error)
                {
                    var failure = new { cause, type = error.GetType().FullName, message = error.Message, stack = error.ToString() };
                    Console.WriteLine(JsonSerializer.Serialize(failure));
                }
            }
        }
    }
}
