package main

import (
	"context"
	"net"
	"net/http"
	"sync"

	"github.com/coder/websocket"
)

// Shutdown neither closes nor waits for a WebSocket. With "close-sockets", this server does both itself.
func serveWebSocket(listener net.Listener, how string) func() {
	var open sync.WaitGroup
	stopping, closeAll := context.WithCancel(context.Background())
	server := &http.Server{Handler: http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		open.Add(1)
		defer open.Done()
		socket, err := websocket.Accept(answer, request, nil)
		if err != nil {
			return
		}
		defer socket.CloseNow()
		defer context.AfterFunc(stopping, func() { socket.Close(websocket.StatusGoingAway, "") })()
		for {
			kind, message, err := socket.Read(context.Background())
			if err != nil || socket.Write(context.Background(), kind, message) != nil {
				return
			}
		}
	})}
	go server.Serve(listener)
	return func() {
		server.Shutdown(context.Background())
		if how == "close-sockets" {
			closeAll()
			open.Wait()
		}
	}
}
