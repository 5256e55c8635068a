// app.py as a Windows service, in the C# 5 that Windows PowerShell compiles. HTTP.sys listens for it, as for IIS.
using System;
using System.Net;
using System.ServiceProcess;
using System.Text;
using System.Threading;

public class Trial : ServiceBase
{
    readonly HttpListener listener = new HttpListener();
    readonly object gate = new object();
    DateTime busyUntil = DateTime.MaxValue;

    public static void Main()
    {
        Run(new Trial { ServiceName = "trial" });
    }

    protected override void OnStart(string[] args)
    {
        ThreadPool.SetMinThreads(50, 50);
        listener.Prefixes.Add("http://+:8080/");
        listener.Start();
        new Thread(Accept) { IsBackground = true }.Start();
    }

    void Accept()
    {
        while (true) ThreadPool.QueueUserWorkItem(Answer, listener.GetContext());
    }

    void Answer(object state)
    {
        var context = (HttpListenerContext)state;
        if (context.Request.Url.AbsolutePath == "/work") Thread.Sleep(2000);
        string text;
        lock (gate)
        {
            if (context.Request.HttpMethod == "POST" && busyUntil == DateTime.MaxValue) busyUntil = DateTime.UtcNow.AddSeconds(10);
            text = DateTime.UtcNow < busyUntil ? "1" : "0";
        }
        try
        {
            context.Response.Close(Encoding.ASCII.GetBytes(text), true);
        }
        catch (HttpListenerException)
        {
            // The client has gone.
        }
    }
}
