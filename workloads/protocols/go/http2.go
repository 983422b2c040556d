package main

import (
	"context"
	"io"
	"net"
	"net/http"
)

func serveHTTP2(listener net.Listener, _ string) func() {
	server := &http.Server{Protocols: new(http.Protocols)}
	server.Protocols.SetUnencryptedHTTP2(true)
	server.Handler = http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
		work()
		io.WriteString(answer, "ok")
	})
	go server.Serve(listener)
	return func() { server.Shutdown(context.Background()) }
}
