package main

import (
	"context"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
)

// The library's own health service stands in for a real one, so that no code has to be generated.
func serveGRPC(listener net.Listener, _ string) func() {
	slowly := func(call context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		work()
		return next(call, request)
	}
	server := grpc.NewServer(grpc.UnaryInterceptor(slowly))
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	reflection.Register(server)
	go server.Serve(listener)
	return server.GracefulStop
}
