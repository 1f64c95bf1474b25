// Backend is a small RAG system behind the four backend services. It keeps passages in memory, searches
// them by keyword, and answers with the best one. It checks no key, so keep it on loopback.
package main

import (
	"flag"
	"log"
	"net"

	"google.golang.org/grpc"

	backendpb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/backend/v1"
)

func main() {
	address := flag.String("listen", "127.0.0.1:50052", "HOST:PORT")
	flag.Parse()
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}

	system := &backend{bases: map[baseKey]*base{}}
	server := grpc.NewServer(grpc.MaxRecvMsgSize(32 << 20))
	backendpb.RegisterKnowledgeBaseServiceServer(server, system)
	backendpb.RegisterKnowledgeServiceServer(server, system)
	backendpb.RegisterSessionServiceServer(server, system)
	backendpb.RegisterModelServiceServer(server, system)

	log.Printf("listening on %s", listener.Addr())
	log.Fatal(server.Serve(listener))
}
