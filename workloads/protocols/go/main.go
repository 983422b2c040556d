// Go's HTTP/2, gRPC and WebSocket servers. The arguments are the protocol, and how to stop.
package main

import (
	"context"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Each starts to serve, and returns its graceful stop.
var servers = map[string]func(net.Listener, string) func(){
	"http2":     serveHTTP2,
	"grpc":      serveGRPC,
	"websocket": serveWebSocket,
}

func work() {
	time.Sleep(300*time.Millisecond + rand.N(200*time.Millisecond))
}

func main() {
	if len(os.Args) != 3 || servers[os.Args[1]] == nil {
		log.Fatal("usage: protocols http2|grpc|websocket exit|shutdown|close-sockets")
	}
	address, given := os.LookupEnv("ADDRESS")
	if !given {
		address = "127.0.0.1:8080"
	}
	signalled, release := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer release()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	stop := servers[os.Args[1]](listener, os.Args[2])
	<-signalled.Done()
	if os.Args[2] != "exit" {
		stop()
	}
}
