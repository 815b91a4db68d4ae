package scale

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"

	"earmark.dev/earmark/internal/agent/publish"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
	"earmark.dev/earmark/test/scale/rig"
)

// publisher writes NodeFeatures as one kind of node program does.
type publisher interface {
	// join returns once node i's NodeFeature is stored.
	join(i int, pod testenv.Identity)
	// probe sets probeLabel in node i's NodeFeature, or with "" removes it.
	probe(i int, value string)
}

// agents each have their own pod-bound token and watch, and share connections.
type agents struct {
	*site
	running sync.Map
	// sentSets, if not nil, has the FeatureSets that exist. Creating one again is refused without a request.
	sentSets *sync.Map
}

var setName = regexp.MustCompile(`"name":"([0-9a-f]+)"`)

func (a *agents) sendSetsOnce(next http.RoundTripper) http.RoundTripper {
	return testenv.RoundTripper(func(r *http.Request) (*http.Response, error) {
		if path.Base(r.URL.Path) != "featuresets" {
			return next.RoundTrip(r)
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		name := string(setName.Find(body))
		if _, sent := a.sentSets.Load(name); sent {
			return &http.Response{StatusCode: http.StatusConflict, Header: http.Header{}, Body: http.NoBody, Request: r}, nil
		}
		r = r.Clone(r.Context())
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer, err := next.RoundTrip(r)
		if err == nil && answer.StatusCode == http.StatusCreated && !r.URL.Query().Has("dryRun") {
			a.sentSets.Store(name, true)
		}
		return answer, err
	})
}

func (a *agents) join(i int, pod testenv.Identity) {
	written := make(chan error, 1)
	options := publish.Options{Node: fleet.Name(i), PodName: pod.Pod.Name, PodUID: string(pod.Pod.UID), OnWrite: func(err error) {
		select {
		case written <- err:
		default:
		}
	}}
	// The node that joins after the load is timed, and so is spared nothing.
	if a.sentSets != nil && i < a.size {
		pod.Config.Wrap(a.sendSetsOnce)
	}
	a.running.Store(i, rig.StartAgent(a.b, pod.Config, options, a.fleet.Report(i)))
	var err error
	for timeout := time.After(testenv.Patience); ; {
		select {
		case err = <-written:
			if err == nil {
				return
			}
		case <-timeout:
			a.b.Fatalf("the agent of %s stored nothing: %v", options.Node, err)
		}
	}
}

func (a *agents) probe(i int, value string) {
	r := a.fleet.Report(i)
	if value != "" {
		r.Labels[probeLabel] = value
	}
	agent, _ := a.running.Load(i)
	agent.(*rig.Agent).Set(r)
}

// workers create NFD's full form, and then make no request. Real ones read their whole object once a minute.
type workers struct {
	*site
	// copying stores an object straight in etcd if the API server has stored one of the same model and kernel.
	// That spares the server working out the same managed fields again, and can only lower its peak memory.
	copying bool
	// managedFields has the server's work for each such class.
	managedFields sync.Map
}

func (w *workers) send(request *rest.Request, body []byte, name ...string) {
	path := cluster.NodeFeature.Resource().In(testenv.Namespace).Path(name...)
	testenv.Must(w.b, request.AbsPath(path).Param("fieldManager", "nfd-worker").Body(body).Do(context.Background()).Error())
}

func (w *workers) join(i int, _ testenv.Identity) {
	object, key := w.fleet.WorkerObject(i, testenv.Namespace), rig.NodeFeatureKeys+testenv.Namespace+"/"+fleet.Name(i)
	fields, copied := w.managedFields.Load(w.fleet.Class(i))
	if copied {
		object.ManagedFields = fields.([]metav1.ManagedFieldsEntry)
		object.UID, object.CreationTimestamp, object.Generation = uuid.NewUUID(), metav1.Now(), 1
	}
	body, err := json.Marshal(object)
	testenv.Must(w.b, err)
	if copied {
		_, err = w.etcd.Put(context.Background(), key, string(body))
		testenv.Must(w.b, err)
		return
	}
	w.send(w.clients.Raw.Post().SetHeader("Content-Type", "application/json"), body)
	if w.copying {
		stored, err := w.etcd.Get(context.Background(), key)
		testenv.Must(w.b, err)
		var meta metav1.PartialObjectMetadata
		testenv.Must(w.b, json.Unmarshal(stored.Kvs[0].Value, &meta))
		w.managedFields.Store(w.fleet.Class(i), meta.ManagedFields)
	}
}

func (w *workers) probe(i int, value string) {
	patch := fmt.Sprintf(`{"spec":{"labels":{%q:%q}}}`, probeLabel, value)
	w.send(w.clients.Raw.Patch(types.MergePatchType), []byte(strings.Replace(patch, `""`, "null", 1)), fleet.Name(i))
}
