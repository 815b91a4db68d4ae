// Package kubelet asks the local kubelet what it has handed out, and how its topology manager is set.
package kubelet

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
)

const (
	callTimeout = 10 * time.Second
	maxMessage  = 16 << 20
	redial      = 250 * time.Millisecond
)

// Resources is one answer of the pod-resources API.
type Resources struct {
	Allocatable *podresources.AllocatableResourcesResponse
	Pods        []*podresources.PodResources
	// Connection differs from that of an earlier answer if the kubelet has restarted since.
	Connection uint64
}

// Client calls the pod-resources API. It outlives kubelet restarts.
type Client struct {
	socket      string
	conn        *grpc.ClientConn
	connections atomic.Uint64
}

// NewClient returns a client for a Unix socket, which need not exist yet.
func NewClient(socket string) (*Client, error) {
	c := &Client{socket: socket}
	var err error
	c.conn, err = grpc.NewClient("passthrough:///localhost",
		grpc.WithContextDialer(c.dial),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)),
		// gRPC would back off for up to two minutes, but a local socket is cheap to try.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: redial, Multiplier: 1, MaxDelay: redial},
			MinConnectTimeout: callTimeout,
		}))
	return c, err
}

func (c *Client) dial(ctx context.Context, _ string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.socket)
	if err == nil {
		c.connections.Add(1)
	}
	return conn, err
}

// Resources asks for what is allocatable too each time, because device plugins come and go.
func (c *Client) Resources(ctx context.Context) (Resources, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	api := podresources.NewPodResourcesListerClient(c.conn)
	allocatable, err := api.GetAllocatableResources(ctx, &podresources.AllocatableResourcesRequest{})
	if err != nil {
		return Resources{}, fmt.Errorf("asking the kubelet at %s what is allocatable: %w", c.socket, err)
	}
	list, err := api.List(ctx, &podresources.ListPodResourcesRequest{})
	if err != nil {
		return Resources{}, fmt.Errorf("asking the kubelet at %s for its pods: %w", c.socket, err)
	}
	return Resources{Allocatable: allocatable, Pods: list.GetPodResources(), Connection: c.connections.Load()}, nil
}

// Close ends the connection.
func (c *Client) Close() error { return c.conn.Close() }
