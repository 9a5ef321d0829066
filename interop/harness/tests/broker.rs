use std::net::TcpStream;

use harness::Broker;

#[test]
fn a_broker_takes_records_and_stops_when_dropped() {
    let broker = Broker::start();
    broker.create_topic("orders", 2);
    assert_eq!(broker.produce("orders", 1, 3), 3);
    assert_eq!(broker.produce("orders", 1, 2), 5);

    let address = broker.address().to_owned();
    drop(broker);
    assert!(TcpStream::connect(address).is_err());
}
