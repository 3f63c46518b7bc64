using System;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

static class Program
{
    // A return from Main aborts the thread that finished the task, and Mono reports
    // that as a crash if the thread has not unwound yet.
    public static void ExitAfter(Task task)
    {
        task.Wait();
        Console.Out.Flush();
        _exit(0);
    }

    [DllImport("libc")]
    static extern void _exit(int status);
}
